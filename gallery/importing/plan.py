"""What an import would do, as data: one step for each row, and one change for each cat. Nothing is stored.

The page and the command show exactly this, and applying.py does exactly this.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from gallery.importing.cat_changes import CatChange, CatChanges
from gallery.importing.choices import Choices
from gallery.importing.identity import Candidate, Candidates, Identities, identify
from gallery.importing.past import Past
from gallery.importing.photos import (
    Fate,
    Look,
    Looks,
    Standing,
    known_as,
    name_before_a_purge,
    sighting_of,
    standing_of,
    stays_deleted,
    stored_name,
)
from gallery.importing.row_groups import group_rows
from gallery.importing.rows import Row, read_rows
from gallery.importing.sources import Source
from gallery.recognition.intake.photos import Intake
from gallery.store.clock import Clock
from gallery.store.files import sha256
from gallery.store.history.changes import mark
from gallery.store.names import loose_key, name_key
from gallery.tables.table import Remark
from reid_core.errors import NabiError
from reid_core.images.box import Box

STORED = (Fate.ADDED, Fate.KNOWN, Fate.DETAILS_ONLY)
EXAMPLES = 3


@dataclass(frozen=True, slots=True)
class Step:
    row: Row
    standing: Standing
    colony: str  # of its photo, as the gallery spells it
    change: CatChange | None = None
    is_clip: bool = False


@dataclass(frozen=True)
class Plan:
    source: Source
    choices: Choices
    steps: list[Step]
    changes: list[CatChange]  # of all cats that a row is stored for, the new ones first
    new_colonies: list[str]
    colony_names: Mapping[str, str]  # by the key of a spelling or of a former name
    identities: Identities
    remarks: list[Remark]
    mark: int  # of the history, when it was drawn
    keeps_numbers: bool  # the gallery has never had a cat, so an export's cats can have their ids again

    @cached_property
    def counts(self) -> Counter[Fate]:
        """Of files, so a clip counts once."""
        return Counter(step.standing.fate for step in self.steps)

    @property
    def known(self) -> int:
        return self.counts[Fate.KNOWN] + self.counts[Fate.KNOWN_AS_ANOTHER]

    @cached_property
    def added(self) -> list[Step]:
        return [step for step in self.steps if step.standing.fate is Fate.ADDED]

    @cached_property
    def new_cats(self) -> list[CatChange]:
        return [change for change in self.changes if change.cat.id is None]

    @cached_property
    def changed_cats(self) -> list[CatChange]:
        return [change for change in self.changes if change.cat.id and change.has_effect]

    @cached_property
    def skipped(self) -> list[Remark]:
        return self.source.skipped + self._causes(Fate.SKIPPED)

    @property
    def ignored(self) -> list[str]:
        return self.source.ignored + [label for label, _ in self._causes(Fate.IGNORED)]

    @property
    def left_out_columns(self) -> list[str]:
        return list(dict.fromkeys(one for table in self.source.tables if not table.refusal for one in table.left_out))

    @property
    def has_work(self) -> bool:
        return any(self.counts[fate] for fate in STORED) or bool(self.new_colonies)

    @cached_property
    def digest(self) -> str:
        """Differs if anything that the import would store does."""
        steps = [(step.row.item.label, step.standing.fate, step.colony, step.row.cat) for step in self.steps]
        cats = [(c.cat.id, c.home, c.filled, c.notes, c.names, c.events, len(c.rows)) for c in self.changes]
        return sha256(ascii((self.choices, steps, cats, self.new_colonies)).encode())

    def colony_name(self, written: str) -> str:
        return self.colony_names.get(name_key(written), written)

    def _causes(self, fate: Fate) -> list[Remark]:
        steps = (step for step in self.steps if step.standing.fate is fate)
        return [(step.row.item.label, step.standing.cause) for step in steps if step.standing.cause]


@dataclass(frozen=True)
class Cause:
    """Remarks of one kind."""

    examples: list[Remark]
    more: int


def by_cause(remarks: Iterable[Remark], examples: int = EXAMPLES) -> list[Cause]:
    """So that thousands of rows give a few lines."""
    kinds: dict[str, list[Remark]] = defaultdict(list)
    for remark in remarks:
        kinds[remark[1].sentence].append(remark)
    return [Cause(own[:examples], len(own[examples:])) for own in kinds.values()]


def plan_import(intake: Intake, clock: Clock, source: Source, choices: Choices, looks: Looks) -> Plan:
    rows = read_rows(source.items, clock)
    seen = {row: look for row, look in zip(rows, looks.at(source.items), strict=True) if look}
    with intake.record.transaction(write=False):
        return Planning(intake, clock, choices).plan(source, rows, seen)


class Planning:
    def __init__(self, intake: Intake, clock: Clock, choices: Choices) -> None:
        self.intake = intake
        self.clock = clock
        self.choices = choices
        self.past = Past(intake.record)
        self.known = Candidates(self.past, clock)
        self.colony_names = self.past.colony_names()
        self.old_colonies = set(self.colony_names.values())
        self.changes: dict[Candidate, CatChange] = {}
        self.claims: dict[str, dict[Box | None, Step]] = defaultdict(dict)  # by file, the steps so far

    def plan(self, source: Source, rows: list[Row], looks: dict[Row, Look]) -> Plan:
        record = self.intake.record
        for name in sorted({name for row in rows for name in (row.colony, row.home) if name}):
            self.colony_names.setdefault(name_key(name), name)
        stored = {row: sha for row, look in looks.items() if (sha := self._stored(row, look))}
        anchors = {row: cat for row, sha in stored.items() if (cat := self._anchor(row, sha))}
        groups = group_rows(rows)
        for group in groups:
            group.home = group.home and self._colony(group.home)
        identities = identify(groups, self.known, anchors, self.choices.namesakes)
        cats = {row: anchors.get(row, cat) for group, cat in identities.cats.items() for row in group.rows}
        # A photo that is there twice is added under its name, and its unnamed copy then counts as known.
        decided = {
            row: self._step(row, cats.get(row), looks.get(row), stored.get(row))
            for row in sorted(rows, key=lambda row: not row.cat)
        }
        steps = sorted((decided[row] for row in rows), key=_is_repeat)
        for group, cat in identities.cats.items():
            if cat in self.changes:
                self.changes[cat].groups.append(group)
        working = CatChanges(self.past, self.clock.now().isoformat())
        changes = sorted(self.changes.values(), key=lambda one: (one.cat.id is not None, name_key(one.cat.name)))
        for change in changes:
            working.work_out(change, self.choices.colony)
            change.home = self._colony(change.home)
        remarks = [*source.remarks, *_remarks_on(steps), *working.remarks, *_remarks_on_namesakes(identities)]
        return Plan(
            source=source,
            choices=self.choices,
            steps=steps,
            changes=changes,
            new_colonies=self._new_colonies(source, steps, changes),
            colony_names=self.colony_names,
            identities=identities,
            remarks=remarks,
            mark=mark(record),
            keeps_numbers=not record.value("SELECT seq FROM sqlite_sequence WHERE name = 'cats'"),
        )

    def _colony(self, written: str) -> str:
        return self.colony_names.get(name_key(written), written)

    def _stored(self, row: Row, look: Look) -> str | None:
        if look.fault:
            return None
        sha = stored_name(look, self.intake)
        if sha is None and any(cat.deleted_by for cat in self.known.by_name.get(loose_key(row.cat), ())):
            return name_before_a_purge(row, self.intake)
        return sha

    def _anchor(self, row: Row, sha: str) -> Candidate | None:
        """The cat of the row's name under which its photo is, or was when that cat was deleted."""

        def named(cat_id: int | None) -> Candidate | None:
            cat = self.known.by_id.get(cat_id or 0)
            return cat if cat and loose_key(row.cat) in map(loose_key, [cat.name, *cat.names]) else None

        own = [one.cat_id for one in self.intake.sightings.in_photo(sha) if named(one.cat_id)]
        if sighting := sighting_of(row, sha, own, self.intake):
            return named(sighting.cat_id)
        removal = self.past.removed_sighting(sha, row.box)
        cat = named(removal.columns.get("cat_id")) if removal else None
        return cat if cat and cat.deleted_by else None

    def _step(self, row: Row, cat: Candidate | None, look: Look | None, sha: str | None) -> Step:
        standing = self._standing(row, cat, look, sha)
        earlier = self._earlier_step(row, look) if look and standing.fate in STORED else None
        was_named = bool(standing.sighting and standing.sighting.cat_id)
        if earlier and earlier.change:
            was_named = True
            if cat and earlier.change.cat is not cat:
                standing = known_as(earlier.change.cat.name)
        if earlier and standing.fate in STORED:
            standing = Standing(Fate.KNOWN)
        change = self.changes.setdefault(cat, CatChange(cat)) if cat and standing.fate in STORED else None
        if change:
            change.rows.append(row)
            change.photos += [row] if look and not was_named else []
        step = Step(row, standing, self._colony(row.colony or self.choices.colony), change, bool(look and look.is_clip))
        if look and standing.fate in STORED:
            self.claims[look.upload_sha].setdefault(row.box, step)
        return step

    def _standing(self, row: Row, cat: Candidate | None, look: Look | None, sha: str | None) -> Standing:
        if look and look.fault:
            return Standing(Fate.SKIPPED, cause=look.fault)
        if look and look.is_live_photo:
            cause = NabiError("It is the moving part of a Live Photo, so only its photo was taken.")
            return Standing(Fate.IGNORED, cause=cause)
        if not (look or cat):
            return Standing(Fate.SKIPPED, cause=NabiError("The row names neither a file nor a cat."))
        standing = Standing(Fate.ADDED if look else Fate.DETAILS_ONLY)
        if sha:
            standing = standing_of(row, sha, cat.id if cat else None, self.intake, self.past)
        return stays_deleted(cat.deleted_by) if cat and cat.deleted_by and standing.fate in STORED else standing

    def _earlier_step(self, row: Row, look: Look) -> Step | None:
        claims = self.claims[look.upload_sha]
        return claims.get(row.box) or (None if row.box else next(iter(claims.values()), None))

    def _new_colonies(self, source: Source, steps: Sequence[Step], changes: Sequence[CatChange]) -> list[str]:
        names = [step.colony for step in steps if _gains_colony(step.standing)]
        names += [change.home for change in changes]
        names += [self._colony(event.left_colony or "") for change in changes for event in change.events]
        names += map(self._colony, source.colonies)
        return sorted({name_key(name): name for name in names if name and name not in self.old_colonies}.values())


def _is_repeat(step: Step) -> bool:
    """Of a photo that an earlier step adds."""
    return step.standing.fate is Fate.KNOWN and step.standing.sighting is None


def _gains_colony(standing: Standing) -> bool:
    """A repeat has its colony from the step that it repeats."""
    return standing.fate is Fate.ADDED or (standing.sighting is not None and not standing.sighting.colony_id)


def _remarks_on(steps: Sequence[Step]) -> Iterable[Remark]:
    for step in steps:
        if step.standing.fate in STORED:
            yield from step.row.remarks
        elif step.standing.cause and step.standing.fate is not Fate.SKIPPED:
            yield step.row.item.label, step.standing.cause


def _remarks_on_namesakes(identities: Identities) -> Iterable[Remark]:
    for group, cat in identities.cats.items():
        if cat.is_doubtful and cat.founder is group:
            yield cat.name, NabiError("Its rows could be about more than one cat, so it was kept apart as a new cat.")
    in_doubt = {loose_key(one.group.name): one.group.name for one in identities.namesakes if one.in_doubt}
    for name in in_doubt.values():
        yield name, NabiError("Several cats have this name. If they are one cat, merge them in Review → “Same cat?”.")
