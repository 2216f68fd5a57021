"""What curators do to cats: edit, merge, tell apart and delete. A split is `Labelling.name_new` or `.name`."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass

from gallery.catalogue.cats import Cat, Cats
from gallery.catalogue.colonies import Colonies
from gallery.catalogue.details import DETAILS, parse_detail
from gallery.catalogue.sightings import Sightings
from gallery.store.history import Change, changing
from gallery.store.names import joined_notes, name_key, tidy_name
from gallery.store.record import Record
from gallery.store.roles import Person
from reid_core.errors import NabiError


@dataclass(frozen=True)
class MergePreview:
    source: Cat
    target: Cat
    conflicts: list[str]  # details, or "colony", that both know and that differ
    seen_together: bool  # in one photo, so they can hardly be one cat


def facts(cat: Cat) -> dict[str, str | None]:
    return {"colony": cat.colony} | asdict(cat.details)


class Curation:
    def __init__(self, record: Record, cats: Cats, colonies: Colonies, sightings: Sightings) -> None:
        self.record = record
        self.cats, self.colonies, self.sightings = cats, colonies, sightings

    def edit(self, cat_id: int, texts: Mapping[str, str], by: Person) -> Change:
        """Change the fields given: `name`, `other_names` (one a line), `colony` and any detail. Never merges."""
        with changing(self.record, "edit", by) as change:
            cat = self._unmerged(cat_id)
            name = tidy_name(texts.get("name", cat.name))
            change.subject = name if name == cat.name else f"{cat.name} → {name}"
            others = texts["other_names"].splitlines() if "other_names" in texts else cat.other_names
            self._set_names(change, cat.id, [*others, name])
            values: dict[str, object] = {key: parse_detail(key, texts[key]) for key in DETAILS if key in texts}
            if "colony" in texts:
                values["colony_id"] = self.colonies.ensure(change, texts["colony"])
            change.update("cats", cat.id, name=name, **values)
        return change

    def set_cover(self, sighting_id: int, by: Person) -> Change:
        with changing(self.record, "cover", by) as change:
            cat = self.cats.get(self.sightings.get([sighting_id])[0].cat_id or 0)
            change.subject = cat.name
            change.update("cats", cat.id, cover_id=sighting_id)
        return change

    def preview_merge(self, source_id: int, target_id: int) -> MergePreview:
        source, target = self.cats.get(source_id), self.cats.get(target_id)
        if source.id == target.id:
            raise NabiError("Choose two different ones to merge.")
        ours, theirs = facts(source), facts(target)
        conflicts = [key for key in ours if key != "notes" and ours[key] and theirs[key] and ours[key] != theirs[key]]
        return MergePreview(source, target, conflicts, self.cats.seen_together(source.id, target.id))

    def merge(self, source_id: int, into: int, by: Person, keep: Mapping[str, int] | None = None) -> Change:
        """`keep` settles each conflict with the id of the cat whose value stays. Notes are joined."""
        with changing(self.record, "merge", by) as change:
            preview = self.preview_merge(self._unmerged(source_id).id, self._unmerged(into).id)
            source, target, keep = preview.source, preview.target, keep or {}
            if unsettled := [key for key in preview.conflicts if keep.get(key) not in (source.id, target.id)]:
                raise NabiError("The two cats differ in {details}; choose which to keep.", details=", ".join(unsettled))
            change.subject = f"{source.name} → {target.name}"
            ours, theirs = facts(source), facts(target)
            merged = {
                k: ours[k] if ours[k] and (not theirs[k] or keep.get(k) == source.id) else theirs[k] for k in ours
            }
            merged["notes"] = joined_notes(theirs["notes"], ours["notes"])
            colony_id = self.colonies.find(merged.pop("colony") or "")
            change.update("cats", target.id, colony_id=colony_id, **merged)
            for table in ("sightings", "names", "merged_cats", "distinct_pairs"):
                change.repoint(table, "cat_id", source.id, target.id)
            change.repoint("distinct_pairs", "other_id", source.id, target.id)
            change.insert("merged_cats", id=source.id, cat_id=target.id)
            change.delete("cats", source.id)
        return change

    def tell_apart(self, cat_id: int, other_id: int, by: Person) -> Change:
        with changing(self.record, "tell_apart", by) as change:
            cat, other = self.cats.get(cat_id), self.cats.get(other_id)
            change.subject = f"{cat.name} ≠ {other.name}"
            change.insert("distinct_pairs", cat_id=cat.id, other_id=other.id)
        return change

    def delete(self, cat_id: int, by: Person) -> Change:
        """Remove a cat and its sightings. The files stay until a purge, so this can be undone."""
        with changing(self.record, "delete", by) as change:
            cat = self._unmerged(cat_id)
            change.subject = cat.name
            for table in ("sightings", "names", "merged_cats", "distinct_pairs"):
                change.delete_where(table, "cat_id", cat.id)
            change.delete_where("distinct_pairs", "other_id", cat.id)
            change.delete("cats", cat.id)
        return change

    def _unmerged(self, cat_id: int) -> Cat:
        """What a stale page meant for one cat must not befall the cat that it was merged into."""
        cat = self.cats.get(cat_id)
        if cat.id != cat_id:
            raise NabiError("That cat has been merged in the meantime; look again.")
        return cat

    def _set_names(self, change: Change, cat_id: int, names: Collection[str]) -> None:
        wanted = {name_key(name): tidy_name(name) for name in names if name_key(name)}
        for row in self.record.all("SELECT id, key FROM names WHERE cat_id = ?", cat_id):
            if row["key"] in wanted:
                change.update("names", row["id"], name=wanted[row["key"]])
            else:
                change.delete("names", row["id"])
        for name in wanted.values():
            self.cats.add_name(change, cat_id, name)
