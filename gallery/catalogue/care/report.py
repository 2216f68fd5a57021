"""The figures of a report. Each is the list of cats that it counts, so a figure and its list cannot differ."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import date, timedelta
from enum import StrEnum

from dateutil.relativedelta import relativedelta

from gallery.catalogue.care.account import Account, Neutering
from gallery.catalogue.care.events import EventKind
from gallery.catalogue.care.places import Stay
from gallery.catalogue.care.reading import accounts_of
from gallery.catalogue.cats import Cat, Cats
from gallery.catalogue.dates import first_day_of, last_day_of, written_day
from gallery.catalogue.details import Status
from gallery.store.clock import Clock
from gallery.store.record import LISTED, Record, listed
from reid_core.errors import NabiError
from reid_core.findings import NO_COLONY

MOST_POINTS = 12  # in the plot
USUAL_MONTHS = 12
EARLIEST_DAY = "1900-01-01"  # a spreadsheet has no date before it


class Figure(StrEnum):
    """In the order of the report. The cats at the start, with the arrivals and less the departures, are present."""

    AT_START = "at_start"
    ARRIVALS = "arrivals"
    FIRST_RECORDED = "first_recorded"
    CAME_BACK = "came_back"
    MOVED_IN = "moved_in"
    DEPARTURES = "departures"
    ADOPTED = "adopted"
    DIED = "died"
    WENT_MISSING = "went_missing"
    MOVED_OUT = "moved_out"
    PRESENT = "present"
    NEUTERED = "neutered"
    PROBABLY_NEUTERED = "probably_neutered"
    DISPUTED = "disputed"
    NOT_NEUTERED = "not_neutered"
    NOT_KNOWN = "not_known"
    TRAPPINGS = "trappings"
    NEUTERINGS = "neuterings"
    VACCINATIONS = "vaccinations"
    TREATMENTS = "treatments"
    RELEASES = "releases"


BY_NEUTERING = {
    Neutering.NEUTERED: Figure.NEUTERED,
    Neutering.PROBABLY: Figure.PROBABLY_NEUTERED,
    Neutering.DISPUTED: Figure.DISPUTED,
    Neutering.INTACT: Figure.NOT_NEUTERED,
    Neutering.NOT_KNOWN: Figure.NOT_KNOWN,
}
LEAVING: dict[Status | None, Figure] = {
    Status.ADOPTED: Figure.ADOPTED,
    Status.DEAD: Figure.DIED,
    Status.MISSING: Figure.WENT_MISSING,
}
WORK = {
    EventKind.TRAPPED: Figure.TRAPPINGS,
    EventKind.NEUTERED: Figure.NEUTERINGS,
    EventKind.VACCINATED: Figure.VACCINATIONS,
    EventKind.TREATED: Figure.TREATMENTS,
    EventKind.RELEASED: Figure.RELEASES,
}


@dataclass(frozen=True)
class Period:
    start: str
    end: str  # both days are in it


@dataclass(frozen=True)
class Counted:
    cat_id: int
    day: str | None = None  # of what happened; None in a count of the cats on one day


@dataclass
class Figures:
    lists: dict[Figure, list[Counted]] = field(default_factory=lambda: defaultdict(list))

    def count(self, figure: Figure) -> int:
        return len(self.lists.get(figure, ()))

    @property
    def neutered_share(self) -> float | None:
        """Of all cats present; None where it is known of none."""
        present = self.count(Figure.PRESENT)
        return self.count(Figure.NEUTERED) / present if present > self.count(Figure.NOT_KNOWN) else None

    def add_present(self, counted: Counted, neutering: Neutering) -> None:
        self.lists[Figure.PRESENT].append(counted)
        self.lists[BY_NEUTERING[neutering]].append(counted)

    def add_arrival(self, counted: Counted, before: Stay | None) -> None:
        why = Figure.FIRST_RECORDED if before is None else Figure.CAME_BACK if before.place is None else Figure.MOVED_IN
        self.lists[Figure.ARRIVALS].append(counted)
        self.lists[why].append(counted)

    def add_departure(self, counted: Counted, after: Stay) -> None:
        self.lists[Figure.DEPARTURES].append(counted)
        self.lists[LEAVING.get(after.status, Figure.MOVED_OUT)].append(counted)


@dataclass(frozen=True)
class ColonyReport:
    period: Period
    total: Figures  # in which a move between two of the colonies counts for nothing
    by_colony: dict[int, Figures]
    over_time: dict[str, Figures]  # the cats present on each of a few days

    @property
    def shown_colonies(self) -> list[int]:
        """The cats with no colony get a column only if there are any."""
        return [colony for colony, own in self.by_colony.items() if colony != NO_COLONY or any(own.lists.values())]


@dataclass(frozen=True)
class Operation:
    cat: Cat
    day: str
    colony_id: int
    photo: int | None  # the cat's sighting that is nearest to the day, or else its cover


def operations_in(report: ColonyReport, cats: Cats) -> list[Operation]:
    """The neuterings that the report counts, oldest first."""
    counted = [(one, colony) for colony, own in report.by_colony.items() for one in own.lists[Figure.NEUTERINGS]]
    by_id = cats.by_id(one.cat_id for one, _ in counted)
    nearest = """SELECT id FROM sightings WHERE cat_id = ? AND seen_at NOT NULL
                 ORDER BY abs(julianday(date(seen_at)) - julianday(?)), flaw NOT NULL, id LIMIT 1"""
    operations = [
        Operation(cat, one.day, colony, cats.record.value(nearest, cat.id, one.day) or cat.cover)
        for one, colony in counted
        if one.day and (cat := by_id.get(one.cat_id))
    ]
    return sorted(operations, key=lambda operation: (operation.day, operation.cat.id))


class Census:
    def __init__(self, record: Record, clock: Clock) -> None:
        self.record = record
        self.clock = clock

    def period(self, start: str = "", end: str = "") -> Period:
        """From what a person typed: days, months or years. By default the last twelve months, and never past today."""
        today = self.clock.now().date().isoformat()
        last = min(last_day_of(_typed_day(end)), today) if end.strip() else today
        if start.strip():
            first = first_day_of(_typed_day(start))
        else:
            first = (date.fromisoformat(last) + relativedelta(months=1 - USUAL_MONTHS, day=1)).isoformat()
        if first > last:
            raise NabiError("The period ends before it begins.")
        return Period(first, last)

    def report(self, period: Period, colonies: Collection[int]) -> ColonyReport:
        """`colonies` may hold NO_COLONY."""
        by_colony = {colony: Figures() for colony in colonies}
        report = ColonyReport(period, Figures(), by_colony, {day: Figures() for day in _plotted_days(period)})
        eve = (date.fromisoformat(period.start) - timedelta(days=1)).isoformat()
        for cat_id, account in self._accounts(colonies).items():
            # A roster's cat that left at an unknown time, and has no date at all, belongs to no period.
            if account.has_dates or account.stays[-1].place is not None:
                _count_presence(report, cat_id, account, eve)
                _count_changes(report, cat_id, account)
        return report

    def _accounts(self, colonies: Collection[int]) -> dict[int, Account]:
        """Of the cats that have ever lived in these colonies."""
        ids = self.record.column(
            f"""SELECT id FROM cats WHERE coalesce(colony_id, {NO_COLONY}) IN {LISTED} OR id IN (
                    SELECT cat_id FROM events WHERE kind != 'seen' AND kind = '{EventKind.MOVED}'
                    AND coalesce(left_colony_id, {NO_COLONY}) IN {LISTED}
                )""",
            listed(colonies),
            listed(colonies),
        )
        return accounts_of(self.record, self.clock, ids)


def _typed_day(text: str) -> str:
    day = written_day(text)
    if first_day_of(day) < EARLIEST_DAY:
        raise NabiError("That date is in the future or too long ago.")
    return day


def _plotted_days(period: Period) -> list[str]:
    """The last day, and before it the ends of months that are evenly spaced."""
    start, end = date.fromisoformat(period.start), date.fromisoformat(period.end)
    months = 12 * (end.year - start.year) + end.month - start.month + 1
    step = -(-months // MOST_POINTS)
    earlier = [end + relativedelta(months=-back, day=31) for back in range(step, months, step)]
    return [day.isoformat() for day in [*reversed(earlier), end]]


def _count_presence(report: ColonyReport, cat_id: int, account: Account, eve: str) -> None:
    counted, end = Counted(cat_id), report.period.end
    if (colony := account.place_on(eve)) in report.by_colony:
        for figures in (report.total, report.by_colony[colony]):
            figures.lists[Figure.AT_START].append(counted)
    if (colony := account.place_on(end)) in report.by_colony:
        for figures in (report.total, report.by_colony[colony]):
            figures.add_present(counted, account.neutering_on(end))
    for day, figures in report.over_time.items():
        if account.place_on(day) in report.by_colony:
            figures.add_present(counted, account.neutering_on(day))


def _count_changes(report: ColonyReport, cat_id: int, account: Account) -> None:
    """A move is an arrival in one colony and a departure from another. Within the total it is neither."""
    period, colonies = report.period, report.by_colony
    for before, after in zip([None, *account.stays], account.stays, strict=False):
        came_from, went_to = before.place if before else None, after.place
        if came_from != went_to and period.start <= after.day <= period.end:
            counted = Counted(cat_id, after.day)
            total = [report.total] if (came_from in colonies) != (went_to in colonies) else []
            for figures in [colonies[came_from], *total] if came_from in colonies else []:
                figures.add_departure(counted, after)
            for figures in [colonies[went_to], *total] if went_to in colonies else []:
                figures.add_arrival(counted, before)
    for deed in account.deeds:
        if period.start <= deed.day <= period.end and (home := account.stay_on(deed.day).home) in colonies:
            for figures in (report.total, colonies[home]):
                figures.lists[WORK[deed.kind]].append(Counted(cat_id, deed.day))
