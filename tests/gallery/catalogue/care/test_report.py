"""Two colonies over two years, with figures that were worked out from the story beforehand."""

import pytest

from gallery.catalogue.care.account import Account
from gallery.catalogue.care.events import Event, EventKind
from gallery.catalogue.care.places import Traces
from gallery.catalogue.care.report import Figure, Period
from gallery.store.roles import OPERATOR
from reid_core.errors import NabiError
from tests.support.colonies import two_years
from tests.support.galleries import enrol, find, happen

# For each figure: Park, Dock and both, in 2024 and then in 2025.
EXPECTED = {
    "at_start": [(2, 1, 3), (4, 2, 6)],
    "arrivals": [(2, 1, 3), (1, 2, 2)],
    "first_recorded": [(2, 1, 3), (0, 1, 1)],
    "came_back": [(0, 0, 0), (1, 0, 1)],
    "moved_in": [(0, 0, 0), (0, 1, 0)],
    "departures": [(0, 0, 0), (3, 1, 3)],
    "adopted": [(0, 0, 0), (1, 0, 1)],
    "died": [(0, 0, 0), (0, 1, 1)],
    "went_missing": [(0, 0, 0), (1, 0, 1)],
    "moved_out": [(0, 0, 0), (1, 0, 0)],
    "present": [(4, 2, 6), (2, 3, 5)],
    "neutered": [(2, 1, 3), (2, 1, 3)],
    "probably_neutered": [(0, 0, 0), (0, 0, 0)],
    "disputed": [(0, 0, 0), (0, 0, 0)],
    "not_neutered": [(2, 0, 2), (0, 1, 1)],
    "not_known": [(0, 1, 1), (0, 1, 1)],
    "trappings": [(1, 0, 1), (0, 1, 1)],
    "neuterings": [(1, 1, 2), (0, 1, 1)],
    "vaccinations": [(1, 0, 1), (1, 0, 1)],
    "treatments": [(0, 0, 0), (0, 1, 1)],
    "releases": [(1, 0, 1), (0, 1, 1)],
}


def report_of(gallery, start, end):
    return gallery.census.report(gallery.census.period(start, end), [one.id for one in gallery.colonies.all()])


def test_two_colonies_over_two_years_give_the_figures_worked_out_beforehand(gallery):
    park, dock = two_years(gallery)
    reports = [report_of(gallery, year, year) for year in ("2024", "2025")]
    columns = [(report.by_colony[park], report.by_colony[dock], report.total) for report in reports]
    assert {figure: [tuple(own.count(figure) for own in year) for year in columns] for figure in Figure} == EXPECTED
    assert [report.total.neutered_share for report in reports] == [3 / 6, 3 / 5]


def test_the_plot_follows_the_count_and_the_neutered_cats(gallery):
    two_years(gallery)
    points = report_of(gallery, "2024", "2025").over_time
    assert list(points)[:2] == ["2024-02-29", "2024-04-30"]
    assert [own.count(Figure.PRESENT) for own in points.values()] == [3, 4, 5, 5, 6, 6, 5, 5, 5, 5, 6, 5]
    assert [own.count(Figure.NEUTERED) for own in points.values()] == [1, 2, 2, 2, 3, 3, 2, 2, 2, 3, 4, 3]


@pytest.mark.parametrize(("start", "end"), [("2023", "2026"), ("2025-03", "2025-06-15"), ("2024-03-01", "2024-03-01")])
def test_the_cats_at_the_start_with_arrivals_and_less_departures_are_those_present(gallery, start, end):
    two_years(gallery)
    report = report_of(gallery, start, end)
    for own in (report.total, *report.by_colony.values()):
        balance = own.count(Figure.AT_START) + own.count(Figure.ARRIVALS) - own.count(Figure.DEPARTURES)
        assert balance == own.count(Figure.PRESENT)


def test_a_departure_with_no_date_counts_on_the_last_recorded_day_or_in_no_period(gallery):
    enrol(gallery, "Long gone", 10, colony="Park", status="adopted")
    enrol(gallery, "Seen once", 20, colony="Park", taken_at="2024-05-01")
    happen(gallery, find(gallery, "Seen once"), "died")
    total = report_of(gallery, "2020", "").total
    assert [(one.cat_id, one.day) for one in total.lists[Figure.DEPARTURES]] == [(2, "2024-05-01")]
    assert (total.count(Figure.ARRIVALS), total.count(Figure.PRESENT)) == (1, 0)


def test_undoing_a_move_takes_it_out_of_the_report(gallery):
    tom = enrol(gallery, "Tom", 10, colony="Park", taken_at="2024-01-01")
    gallery.colonies.add("Dock", OPERATOR)
    change = gallery.timeline.move(tom, str(gallery.colonies.find("Dock")), "2025", OPERATOR)
    assert [own.count(Figure.PRESENT) for own in report_of(gallery, "2024", "2024").by_colony.values()] == [0, 1]
    gallery.undo(change.id)
    assert [own.count(Figure.ARRIVALS) for own in report_of(gallery, "2025", "").by_colony.values()] == [0, 0]


def test_a_period_ends_today_at_the_latest_and_not_before_it_begins(gallery):
    today = gallery.clock.now().date().isoformat()
    assert gallery.census.period("2024-02", "2099") == Period("2024-02-01", today)
    assert gallery.census.period("", "2025") == Period("2025-01-01", "2025-12-31")
    with pytest.raises(NabiError, match="ends before"):
        gallery.census.period("2025", "2024")


def test_a_status_with_no_date_leaves_dated_events_in_their_own_year(gallery):
    tom = enrol(gallery, "Tom", 10, (0,), colony="Park", taken_at="2023-01-01", status="present")
    enrol(gallery, "Tom", 10, (1,), colony="Park", taken_at="2026-01-01")
    happen(gallery, tom, "neutered 2024-03-02")
    assert report_of(gallery, "2024", "2024").total.count(Figure.NEUTERINGS) == 1


def test_a_photo_after_a_departure_with_no_date_leaves_the_cat_in_the_years_before():
    missing = Event(1, 1, EventKind.MISSING, None, "2025-06-01T12:00:00")
    account = Account([missing], Traces(["2023-01-01", "2025-09-01"], colony=7), "2026-01-01")
    assert [account.place_on(day) for day in ("2024-12-31", "2025-06-01")] == [7, None]


@pytest.mark.parametrize(("start", "end"), [("1/1/0001", ""), ("", "0001년 1월 1일")])
def test_a_period_in_the_distant_past_is_refused(gallery, start, end):
    with pytest.raises(NabiError, match="too long ago"):
        report_of(gallery, start, end)
