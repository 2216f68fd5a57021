"""What an import would change about one cat. It fills in what is not known, and never overwrites what is."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from gallery.catalogue.care.account import Account, Care, Neutering, details_of
from gallery.catalogue.care.events import Event, EventKind, all_events
from gallery.catalogue.care.places import STATUS_EVENTS, Traces
from gallery.catalogue.details import CHOICES, DETAILS, STORED_DETAILS, Details, EarTip, Status, YesNo
from gallery.importing.exported_cells import WrittenEvent, not_yet_said, written
from gallery.importing.identity import NOTHING_KNOWN, Candidate
from gallery.importing.past import Past
from gallery.importing.row_groups import RowGroup, chip_key
from gallery.importing.rows import Row
from gallery.store.names import as_erased, joined_notes, loose_key, name_key
from gallery.tables.table import Remark
from reid_core.errors import NabiError
from reid_core.terms import Labelled

STATUSES_IN_ORDER = (None, Status.PRESENT, Status.MISSING, Status.ADOPTED, Status.DEAD)
GAIN_A_DATE = (EventKind.NEUTERED, EventKind.VACCINATED, EventKind.ADOPTED, EventKind.DIED)
NO_CARE = Account([], Traces(), today="").now
CAN_CONFLICT = ("sex", "age", "neutered", "ear_tip", "status")


@dataclass(eq=False, slots=True)
class CatChange:
    cat: Candidate
    rows: list[Row] = field(default_factory=list)
    photos: list[Row] = field(default_factory=list)  # that it gains
    groups: list[RowGroup] = field(default_factory=list)
    home: str = ""  # for a cat that has none
    filled: dict[str, str] = field(default_factory=dict)  # its stored details, without the notes
    notes: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    events: list[WrittenEvent] = field(default_factory=list)
    replaced: list[int] = field(default_factory=list)  # the ids of undated events that the new ones tell better
    details: Details = NOTHING_KNOWN  # as it will be
    neutering: Neutering = Neutering.NOT_KNOWN

    @property
    def has_effect(self) -> bool:
        news = (self.photos, self.home, self.filled, self.notes, self.names, self.events)
        return self.cat.id is None or any(news)


class CatChanges:
    def __init__(self, past: Past, now: str) -> None:
        self.past = past
        self.now = now
        self.remarks: list[Remark] = []
        self._care_of_new_cat = lru_cache(maxsize=8192)(self._new_cats_care)

    def work_out(self, change: CatChange, default_home: str) -> None:
        """From its rows, in an order that does not depend on the source's."""
        cat = change.cat
        rows = sorted(change.rows, key=lambda row: (row.as_of, row.details.notes or "", row.cat_notes))
        given = self._agreed(rows, cat.name)
        if erased := self.past.erased_texts(cat.id) if cat.id else []:
            texts = {name: value for name in ("coat", "microchip", "notes") if (value := getattr(given, name))}
            given = replace(given, **{name: None for name, text in texts.items() if as_erased(text, erased) != text})
        homes = sorted(row.home for row in rows if row.home is not None)
        if cat.founder:
            change.home = cat.home or (homes[-1] if homes else default_home)
        elif homes and not cat.home:
            change.home = homes[-1]
        change.filled = _lacking(given, cat.details)
        change.notes = _new_notes(rows, given.notes, cat.details.notes, erased)
        change.names = _new_names(rows, cat, erased)
        stored: dict[str, Any] = {name: getattr(cat.details, name) for name in STORED_DETAILS} | change.filled
        stored["notes"] = joined_notes(cat.details.notes, *change.notes)
        care = self._add_events(change, rows, given, stored["ear_tip"])
        change.details, change.neutering = details_of(stored, care), care.neutering
        for name in DETAILS:
            if (value := getattr(given, name)) and _is_overruled(name, value, getattr(change.details, name)):
                self.remarks.append((rows[0].item.label, _why_kept(cat.name, name, change)))

    def _agreed(self, rows: Sequence[Row], name: str) -> Details:
        """Where rows differ, the latest holds. If they have no dates to tell by, the detail is not known."""
        if len(rows) == 1:
            return rows[0].details
        said: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for row in rows:
            for detail, value in row.details.items():
                if value:
                    said[detail][value].append(row.as_of)
        agreed: dict[str, Any] = {detail: max(values) for detail, values in said.items()}
        agreed["notes"] = joined_notes(*said.get("notes", ()))
        agreed["neutered_on"] = min(said.get("neutered_on", ()), default=None)
        for detail in (detail for detail in CAN_CONFLICT if len(said.get(detail, ())) > 1):
            *others, (latest, value) = sorted((max(days), value) for value, days in said[detail].items())
            is_settled = all(map(all, said[detail].values())) and latest > others[-1][0]
            agreed[detail] = value if is_settled else None
            if not is_settled:
                remark = NabiError(
                    "The rows of “{name}” differ in {detail}, so that counts as not known.",
                    name=name,
                    detail=Labelled(detail),
                )
                self.remarks.append((rows[0].item.label, remark))
        if agreed.get("neutered") != YesNo.YES:
            agreed["neutered_on"] = None
        return Details(**agreed)

    def _add_events(self, change: CatChange, rows: Sequence[Row], given: Details, ear_tip: EarTip | None) -> Care:
        """A whole history comes first, so that no plain column doubles one of its events."""
        cat = change.cat
        taken_back = self.past.taken_back.get(cat.id or 0, set())
        history: list[WrittenEvent] = []
        for row in rows:
            history += not_yet_said(list(row.events), history) if row.events else []
        if given.neutered == YesNo.YES and not any(event.kind == EventKind.NEUTERED for event in history):
            history = [event for event in history if event != WrittenEvent(EventKind.INTACT)]  # the cell was edited
        shots = sorted({row.details.vaccinated_on for row in rows if row.details.vaccinated_on})
        history += [shot for day in shots if (shot := WrittenEvent(EventKind.VACCINATED, day)) not in history]
        # A cat's account leaves out most of the days on which it was seen.
        known = cat.account.events if cat.account else []
        on_record = all_events(self.past.record, cat.id) if cat.id and history else known
        new = [event for event in not_yet_said(history, written(on_record)) if event not in taken_back]
        # Only these two columns go by what the events say already.
        before = self._care(cat, known, new, ear_tip) if given.status or given.vaccinated else NO_CARE
        unwanted = taken_back | {WrittenEvent(event.kind) for event in taken_back}
        plain = [event for event in _from_plain_columns(given, before, [*known, *new]) if event not in unwanted]
        dated = {event.kind for event in [*new, *plain] if event.day and event.kind in GAIN_A_DATE}
        overruled = {EventKind.INTACT} if WrittenEvent(EventKind.NEUTERED) in plain else set()
        replaced = [
            event
            for event in known
            if not event.day and (event.kind in overruled or (event.kind in dated and not event.note))
        ]
        change.replaced = [row.id for event in replaced for row in event.rows]
        change.events = new + plain
        return self._care(cat, [event for event in known if event not in replaced], change.events, ear_tip)

    def _care(self, cat: Candidate, known: list[Event], new: list[WrittenEvent], ear_tip: EarTip | None) -> Care:
        if cat.account is None:
            return self._care_of_new_cat(tuple(new), ear_tip)
        traces = replace(cat.account.traces, ear_tip=ear_tip)
        return Account([*known, *self._as_events(new)], traces, self.now[:10]).now

    def _new_cats_care(self, events: tuple[WrittenEvent, ...], ear_tip: EarTip | None) -> Care:
        return Account(self._as_events(events), Traces(ear_tip=ear_tip), self.now[:10]).now

    def _as_events(self, events: Sequence[WrittenEvent]) -> list[Event]:
        return [
            Event(0, 0, event.kind, event.day, event.recorded_at.isoformat() if event.recorded_at else self.now)
            for event in events
        ]


def _from_plain_columns(given: Details, care: Care, events: Sequence[Event | WrittenEvent]) -> list[WrittenEvent]:
    """A later roster may move a cat on from what an earlier one said, but overrules nothing that has a date."""
    plain = []
    findings = [event.day for event in events if event.kind == EventKind.INTACT]
    is_neutered = any(event.kind == EventKind.NEUTERED for event in events)
    if given.neutered_on and not any(event.kind == EventKind.NEUTERED and event.day for event in events):
        plain.append(WrittenEvent(EventKind.NEUTERED, given.neutered_on))
    elif given.neutered == YesNo.YES and not is_neutered and not any(findings):
        plain.append(WrittenEvent(EventKind.NEUTERED))
    elif given.neutered == YesNo.NO and not is_neutered and not findings:
        plain.append(WrittenEvent(EventKind.INTACT))
    if given.vaccinated and not given.vaccinated_on and care.vaccinated not in (YesNo.YES, given.vaccinated):
        plain.append(WrittenEvent(EventKind.VACCINATED if given.vaccinated == YesNo.YES else EventKind.UNVACCINATED))
    is_further = STATUSES_IN_ORDER.index(given.status) > STATUSES_IN_ORDER.index(care.status)
    if given.status and is_further and not (care.status_event and care.status_event.day):
        plain.append(WrittenEvent(STATUS_EVENTS[given.status]))
    return plain


def _lacking(given: Details, known: Details) -> dict[str, str]:
    """What is no microchip's number, as earlier releases stored, counts as not known."""
    has = {name: getattr(known, name) for name in STORED_DETAILS} | {"microchip": chip_key(known.microchip)}
    return {name: value for name in has if name != "notes" and not has[name] and (value := getattr(given, name))}


def _new_notes(rows: Sequence[Row], own: str | None, known: str | None, erased: list[str]) -> list[str]:
    """Nabi's own `notes` fill in empty ones. Other lines are compared whole, since "kg: 4" is also in "kg: 4.5"."""
    erased_lines = [line for text in erased for line in text.splitlines()]
    lines = [line for row in rows for line in row.cat_notes if as_erased(line, erased_lines) == line]
    first = [own] if own and not known else []
    return first + [line for line in dict.fromkeys(lines) if f"\n{line}\n" not in f"\n{known or own or ''}\n"]


def _new_names(rows: Sequence[Row], cat: Candidate, erased: list[str]) -> list[str]:
    """Rows of one number may give a new cat several names."""
    names = [name for row in rows for name in row.other_names]
    if cat.founder:
        names += [row.cat for row in rows if row.number not in ("", name_key(row.cat))]
    has = {loose_key(name) for name in (cat.name, *cat.names)}
    new = {name_key(name): name for name in names if loose_key(name) not in has and as_erased(name, erased) == name}
    return list(new.values())


def _is_overruled(name: str, given: str, kept: str | None) -> bool:
    if name == "vaccinated_on" or (name == "neutered_on" and not kept):  # the date is an event all the same
        return False
    if name == "microchip":
        return chip_key(given) != chip_key(kept)
    return given not in (kept or "") if name == "notes" else given != kept


def _why_kept(cat_name: str, name: str, change: CatChange) -> NabiError:
    detail, known = Labelled(name), getattr(change.details, name)
    if name == "neutered" and change.neutering in (Neutering.PROBABLY, Neutering.DISPUTED):
        known = change.neutering
    if known is None:
        return NabiError(
            "Somebody removed this {detail} from “{name}”, and it stays removed; if it is true, record it by hand.",
            name=cat_name,
            detail=detail,
        )
    value = Labelled(known) if name in CHOICES else known
    return NabiError("“{name}” keeps its {detail}, “{value}”.", name=cat_name, detail=detail, value=value)
