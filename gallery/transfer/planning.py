"""What an import would do with a whole source. Nothing is stored."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace

from gallery.catalogue.cats import Cats
from gallery.catalogue.visits.sightings import Sighting
from gallery.recognition.intake.photos import Intake
from gallery.store.clock import Clock
from gallery.store.files import sha256
from gallery.store.names import name_key
from gallery.store.photos import encode
from gallery.store.record import Record
from gallery.transfer.decisions import NOTHING_DECIDED, Decisions
from gallery.transfer.identities import anchor_of, guess_cats
from gallery.transfer.looks import Looks
from gallery.transfer.namesakes import Namesake, answer_for, namesakes_among, obeying
from gallery.transfer.planned_cats import KnownCats, PlannedCat, known_cats
from gallery.transfer.removals import Removals
from gallery.transfer.rows import Row, read_rows
from gallery.transfer.sources import Source
from reid_core.errors import NabiError
from reid_core.images.decoding import decode


@dataclass(frozen=True)
class Plan:
    rows: list[Row]
    cats: dict[Row, PlannedCat]  # a pending row has none
    earlier: dict[Row, Sighting]  # of the rows whose cat or visit depends on what is there already
    namesakes: list[Namesake]
    answers: dict[str, str]  # as `Decisions.namesakes`, for all rows: with these, a later plan has the same cats
    without_colony: set[Row]  # in the source
    colony: str  # that was decided for those


def refuse_if_empty(source: Source) -> None:
    if not source.items and not source.skipped:
        raise NabiError("There are no photos to import there.")


def plan_import(
    record: Record,
    clock: Clock,
    cats: Cats,
    intake: Intake,
    source: Source,
    decisions: Decisions = NOTHING_DECIDED,
    looks: Looks | None = None,
) -> Plan:
    as_written = read_rows(source.items, clock)
    rows = [row if row.colony else replace(row, colony=decisions.colony) for row in as_written]
    without_colony = {row for row, written in zip(rows, as_written, strict=True) if not written.colony}
    with record.transaction(write=False):
        known = known_cats(record, cats)
    earlier, anchors = _already_there(record, intake, rows, known, looks or Looks())
    guessed = guess_cats(rows, known, anchors)
    anchored = {group.key for group in guessed if anchor_of(group, anchors)}
    answers = {key: answer for key, answer in decisions.namesakes.items() if key not in anchored}
    settled = obeying(answers, guessed, known)
    for group, cat in settled.items():
        # A decided colony tells no namesakes apart, so new cats get it only now.
        if cat.founder == group.key and group.home is None:
            cat.home = decisions.colony
    return Plan(
        rows=rows,
        cats={row: anchors.get(row, cat) for group, cat in settled.items() for row in group.rows},
        earlier=earlier,
        namesakes=namesakes_among(guessed, settled, known, anchored),
        answers={group.key: answer_for(group, cat) for group, cat in settled.items()},
        without_colony=without_colony,
        colony=decisions.colony,
    )


def _already_there(
    record: Record, intake: Intake, rows: list[Row], known: KnownCats, looks: Looks
) -> tuple[dict[Row, Sighting], dict[Row, PlannedCat]]:
    """The rows' sightings, and the cats of their names under which their photos are or were."""
    has_sightings = record.one("SELECT 1 FROM sightings LIMIT 1") is not None
    wanted = [bool(known.by_name[name_key(row.cat)] or (row.visit and has_sightings)) for row in rows]
    earlier = {}
    anchors = {}
    for row, look in zip(rows, looks.at([row.item for row in rows], wanted), strict=True):
        if look is None or look.fault:  # a bad file anchors nothing, and the import names it when it gets there
            continue
        namesakes = {cat.id: cat for cat in known.by_name[name_key(row.cat)] if cat.id}
        sha = intake.known_upload(look.upload_sha)
        if sha is None and any(cat.deleted_by for cat in namesakes.values()):
            sha = _name_before_a_purge(row, intake)
        if sha is None:
            continue
        if sighting := sighting_of(row, sha, namesakes, intake):
            earlier[row] = sighting
            if sighting.cat_id in namesakes:
                anchors[row] = namesakes[sighting.cat_id]
        elif removal := Removals(record).of_sighting(sha, row.box):
            cat = namesakes.get(removal.columns.get("cat_id", 0))
            if cat and cat.deleted_by:
                anchors[row] = cat
    return earlier, anchors


def sighting_of(row: Row, sha: str, cat_ids: Collection[int | None], intake: Intake) -> Sighting | None:
    """The sighting that a row is about. Cats huddle, so an overlapping box counts only if it is the row's cat."""
    if row.box is None:
        own = (one for one in intake.sightings.in_photo(sha) if one.cat_id and one.cat_id in cat_ids)
        return next(own, None) or intake.sighting_at(sha, None)
    nearest = intake.sighting_at(sha, row.box)
    if nearest and (nearest.box == row.box or (nearest.cat_id and nearest.cat_id in cat_ids)):
        return nearest
    return None


def _name_before_a_purge(row: Row, intake: Intake) -> str | None:
    """After a purge, only a photo's clean copy gives the name under which it was stored."""
    with suppress(Exception):  # as for any bad file
        picture = decode(row.item.read() if row.item.read else b"")
        full = picture.full()
        taken_at = picture.taken_at.isoformat() if picture.taken_at else None
        return intake.copies.find(full, taken_at) or sha256(encode(full))
    return None
