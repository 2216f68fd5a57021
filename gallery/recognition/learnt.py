"""The cats that a tuned backbone has learnt from. No figure and no judge may take one of them for unseen."""

from functools import reduce
from pathlib import Path

from gallery.store.record import LISTED, Record, listed
from reid_core.networks.backbones import Backbone
from reid_core.networks.pins import WeightsChanged, check_weights, read_pinned
from reid_core.networks.tuned import DIGITS, LEARNT, LEARNT_KEY, Learnt, notes_in

NOTHING = Learnt({}, [])


def learnt_cats(record: Record, *backbones: Backbone) -> set[int]:
    """Today's cats: those that it knew by their id, after any merges, and any that has one of its photos now."""
    learnt = reduce(Learnt.joined, (all_learnt(record, one) for one in backbones), NOTHING)
    if learnt == NOTHING:
        return set()
    own_ids, photos = listed(learnt.cats.get(record.setting("gallery_id"), [])), listed(learnt.photos)
    sql = f"""SELECT id FROM cats WHERE id IN {LISTED} UNION SELECT cat_id FROM merged_cats WHERE id IN {LISTED}
              UNION SELECT cat_id FROM sightings JOIN photos ON sha = photo WHERE cat_id NOT NULL
              AND (substr(sha, 1, {DIGITS}) IN {LISTED} OR substr(upload_sha, 1, {DIGITS}) IN {LISTED})"""
    return set(record.column(sql, own_ids, own_ids, photos, photos))


def trained_cats(record: Record, backbone: Backbone) -> set[int]:
    """Without those that only said when to stop, which may do that again."""
    return learnt_cats(record, backbone) - set(
        all_learnt(record, backbone).stopped_on.get(record.setting("gallery_id"), [])
    )


def all_learnt(record: Record, backbone: Backbone) -> Learnt:
    """By any of its networks."""
    return reduce(Learnt.joined, (_learnt_by(record, part) for part in backbone.networks if part.is_tuned), NOTHING)


def describe_learnt(
    record: Record, backbone: Backbone, cats: set[int], stopped_on: set[int], photos: set[str]
) -> Learnt:
    """What a backbone has seen once it is tuned on these."""
    gallery_id = record.setting("gallery_id")
    uploads = record.column(f"SELECT upload_sha FROM photos WHERE sha IN {LISTED}", listed(photos))
    starts = [sha[:DIGITS] for sha in (*photos, *uploads)]
    return all_learnt(record, backbone).joined(Learnt({gallery_id: list(cats)}, starts, {gallery_id: list(stopped_on)}))


def keep_learnt(record: Record, backbone: Backbone) -> None:
    """A model's stored features can outlast its backbone's folder, so the record gets a copy."""
    for part in backbone.networks:
        if part.is_tuned:
            record.set_setting(_setting(part), LEARNT.dump_python(_learnt_by(record, part)))


def _learnt_by(record: Record, backbone: Backbone) -> Learnt:
    if kept := record.setting(_setting(backbone)):
        return LEARNT.validate_python(kept)
    if backbone.file:
        metadata = {note.key: note.value for note in read_pinned(backbone).metadata_props}
        return LEARNT.validate_json(metadata[LEARNT_KEY])
    check_weights(backbone)
    notes = notes_in(folder := Path(str(backbone.folder)))
    if notes is None:
        raise WeightsChanged(folder)
    return notes.learnt


def _setting(backbone: Backbone) -> str:
    return f"learnt {backbone.revision}"
