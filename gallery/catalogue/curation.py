"""What curators do to cats: edit, merge, tell apart and delete. A split is `Labelling.name_new` or `.name`."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from gallery.catalogue.care.account import Account, Care, Neutering
from gallery.catalogue.care.events import DEPARTURES, EventKind, require_seen
from gallery.catalogue.care.reading import accounts_of
from gallery.catalogue.care.recording import disputed
from gallery.catalogue.cats import Cat, Cats
from gallery.catalogue.colonies import Colonies
from gallery.catalogue.details import STORED_DETAILS, parse_detail
from gallery.catalogue.visits.sightings import Sightings
from gallery.store.history.changes import Change, changing
from gallery.store.history.entries import Action
from gallery.store.history.schema import pointing_at
from gallery.store.names import joined_notes, name_key, tidy_name
from gallery.store.record import Record
from gallery.store.roles import Permission, Person
from reid_core.errors import NabiError

CHOSEN_IN_A_MERGE = ("colony", *(name for name in STORED_DETAILS if name != "notes"))
# The events that decide whether a cat is trapped, and so must have been seen by whoever merges it.
DECIDING = (EventKind.NEUTERED, EventKind.INTACT, EventKind.PRESENT, *DEPARTURES)


@dataclass(frozen=True)
class MergePreview:
    source: Cat
    target: Cat
    conflicts: list[str]  # details, or "colony", that both know and that differ
    seen_together: bool  # in one photo, so they can hardly be one cat
    care: Care  # of the two together

    @property
    def changes_care(self) -> bool:
        """Whether the merge would overturn what either cat's page says of its neutering, or of its being gone."""
        own = [cat.care for cat in (self.source, self.target)]
        neuterings = {care.neutering for care in [*own, self.care]} - {Neutering.NOT_KNOWN}
        return len(neuterings) > 1 or own[0].gone != own[1].gone


def facts(cat: Cat) -> dict[str, str | None]:
    return {"colony": cat.colony} | dict(cat.details.items())


def _conflicts(one: Cat, other: Cat) -> list[str]:
    ours, theirs = facts(one), facts(other)
    return [name for name in CHOSEN_IN_A_MERGE if ours[name] and theirs[name] and ours[name] != theirs[name]]


def _merged_facts(preview: MergePreview, keep: Mapping[str, int]) -> dict[str, str | None]:
    source, target = preview.source, preview.target
    unsettled = [name for name in preview.conflicts if keep.get(name) not in (source.id, target.id)]
    if unsettled:
        raise NabiError("The two cats differ in {details}; choose which to keep.", details=", ".join(unsettled))
    merged = facts(target)
    for name, value in facts(source).items():
        if name == "notes":
            merged[name] = joined_notes(merged[name], value)
        elif name in preview.conflicts:
            merged[name] = value if keep[name] == source.id else merged[name]
        else:
            merged[name] = merged[name] or value
    return merged


class Curation:
    def __init__(self, record: Record, cats: Cats, colonies: Colonies, sightings: Sightings) -> None:
        self.record = record
        self.cats = cats
        self.colonies = colonies
        self.sightings = sightings

    def edit(self, cat_id: int, texts: Mapping[str, str], by: Person) -> Change:
        """Change the fields given: `name`, `other_names` (one a line), `colony_id`, any stored detail. Never merges."""
        by.require(Permission.CURATE)
        with changing(self.record, Action.EDIT, by) as change:
            cat = self._unmerged(cat_id)
            name = tidy_name(texts.get("name", cat.name))
            change.subject = cat.label if name == cat.name else f"{cat.label} → {name}"
            values: dict[str, object] = {key: parse_detail(key, texts[key]) for key in STORED_DETAILS if key in texts}
            if "colony_id" in texts:
                values["colony_id"] = self.colonies.chosen(texts["colony_id"])
            change.update("cats", cat.id, name=name, **values)
            others = texts["other_names"].splitlines() if "other_names" in texts else cat.other_names
            self._set_names(change, cat, [*others, name])
        return change

    def set_cover(self, sighting_id: int, by: Person) -> Change:
        by.require(Permission.CURATE)
        with changing(self.record, Action.COVER, by) as change:
            (sighting,) = self.sightings.get([sighting_id])
            change.relies_on("sightings", sighting_id, "cat_id")
            cat = self.cats.get(sighting.cat_id or 0)
            change.subject = cat.label
            change.update("cats", cat.id, cover_id=sighting_id)
        return change

    def preview_merge(self, source_id: int, target_id: int) -> MergePreview:
        source, target = self.cats.get(source_id), self.cats.get(target_id)
        if source.id == target.id:
            raise NabiError("Choose two different ones to merge.")
        seen_together = {source.id, target.id} in self.cats.seen_together([source.id])
        one, other = accounts_of(self.record, self.cats.clock, [source.id, target.id]).values()
        photo_days = sorted({*one.traces.photo_days, *other.traces.photo_days})
        traces = replace(one.traces, photo_days=photo_days, ear_tip=target.details.ear_tip or source.details.ear_tip)
        care = Account([*one.events, *other.events], traces, one.today).now
        return MergePreview(source, target, _conflicts(source, target), seen_together, care)

    def merge(self, source_id: int, into: int, by: Person, keep: Mapping[str, int] | None = None) -> Change:
        """`keep` settles each conflict with the id of the cat whose value stays. Notes and events are joined.

        No event is dropped. Where two disagree, the cat is disputed.
        """
        by.require(Permission.CURATE)
        with changing(self.record, Action.MERGE, by) as change:
            preview = self.preview_merge(self._unmerged(source_id).id, self._unmerged(into).id)
            source, target = preview.source, preview.target
            change.subject = f"{source.label} → {target.label}"
            for cat in (source, target):
                change.relies_on("cats", cat.id)
                require_seen(change, cat.id, DECIDING)
            for row_id in self._told_apart(source, target):
                change.delete("distinct_pairs", row_id)  # which asks first, if someone said so only just now
            merged = _merged_facts(preview, keep or {})
            stored = {name: merged[name] for name in STORED_DETAILS}
            change.update("cats", target.id, colony_id=self.colonies.find(merged["colony"] or ""), **stored)
            for name in (target.name, *target.other_names):
                self.cats.drop_name(change, source.id, name)
            for link in pointing_at("cats"):
                change.repoint(link, source.id, target.id)
            change.insert("merged_cats", id=source.id, cat_id=target.id)
            change.delete("cats", source.id)
            if self.cats.get(target.id).care.disputes:
                change.remarks.append(disputed(target.label))
        return change

    def tell_apart(self, cat_id: int, other_id: int, by: Person) -> Change:
        by.require(Permission.CURATE)
        with changing(self.record, Action.TELL_APART, by) as change:
            cat, other = self._unmerged(cat_id), self._unmerged(other_id)
            change.subject = f"{cat.label} ≠ {other.label}"
            if not self._told_apart(cat, other):
                change.insert("distinct_pairs", cat_id=cat.id, other_id=other.id)
        return change

    def delete(self, cat_id: int, by: Person) -> Change:
        """Remove a cat and its sightings. The files stay until a purge, so this can be undone."""
        by.require(Permission.CURATE)
        with changing(self.record, Action.DELETE, by) as change:
            cat = self._unmerged(cat_id)
            change.subject = cat.label
            self.cats.remove(change, cat.id)
        return change

    def _told_apart(self, cat: Cat, other: Cat) -> list[int]:
        sql = "SELECT id FROM distinct_pairs WHERE cat_id IN (?1, ?2) AND other_id IN (?1, ?2)"
        return self.record.column(sql, cat.id, other.id)

    def _unmerged(self, cat_id: int) -> Cat:
        """Refuse a merged id, so that a stale page cannot edit the survivor."""
        cat = self.cats.get(cat_id)
        if cat.id != cat_id:
            raise NabiError("That cat has been merged in the meantime; look again.")
        return cat

    def _set_names(self, change: Change, cat: Cat, names: Collection[str]) -> None:
        wanted = {name_key(name): tidy_name(name) for name in names if name_key(name)}
        for row in self.record.all("SELECT id, key FROM names WHERE cat_id = ?", cat.id):
            if row["key"] in wanted:
                change.update("names", row["id"], name=wanted.pop(row["key"]))
            else:
                change.delete("names", row["id"])
        for name in wanted.values():
            self.cats.ask_about_namesakes(name, change.by)
            self.cats.add_name(change, cat.id, name)
