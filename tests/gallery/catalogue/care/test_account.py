"""What follows from a cat's events. No gallery is needed, since the account is a pure function."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gallery.catalogue.care.account import Account, Neutering
from gallery.catalogue.care.events import Event, EventKind
from gallery.catalogue.care.places import Traces
from gallery.catalogue.details import EarTip
from tests.support.stories import DAYS, stories, told

TODAY = "2026-12-01"


def events_of(story):
    return [Event(row, 1, kind, day, f"{TODAY}T09:00:00") for row, (kind, day) in enumerate(story)]


def account(text, photos=(), ear_tip=None):
    return Account(events_of(told(text)), Traces(sorted(photos), ear_tip), TODAY)


def deeds(text):
    return sorted(deed.kind for deed in account(text).deeds)


@pytest.mark.parametrize(
    ("story", "ear_tip", "neutering"),
    [
        ("intact", None, "intact"),
        ("intact, neutered 2025-05", None, "neutered"),
        ("intact 2025-05-02, neutered 2025-05-02", None, "neutered"),
        ("intact 2025-05-20, neutered 2025-05", None, "neutered"),
        ("neutered 2025-05, intact 2026-01-01", None, "disputed"),
        ("neutered 2025-05, intact 2026-01-01, neutered 2026-01-02", None, "disputed"),
        ("neutered, intact 2026-01-01", None, "disputed"),
        ("died 2025-01-01, neutered 2025-05", None, "disputed"),
        ("neutered 2024, died 2025-01-01, vaccinated 2025-05", None, "disputed"),
        ("neutered 2025, died 2025-01-09", None, "neutered"),
        ("seen 2025-01-01", EarTip.TIPPED, "probably"),
        ("seen 2025-01-01", EarTip.NONE, "not_known"),
        ("intact 2025-01-01", EarTip.LEFT, "disputed"),
        ("neutered", EarTip.LEFT, "neutered"),
    ],
)
def test_a_cat_is_neutered_only_where_nothing_says_otherwise(story, ear_tip, neutering):
    care = account(story, ear_tip=ear_tip).now
    assert (care.neutering, care.neutered == "yes") == (neutering, neutering == "neutered")
    assert bool(care.disputes) == (neutering == "disputed")


@pytest.mark.parametrize(
    ("story", "photos", "status"),
    [
        ("missing 2025-03, seen 2025-04-01", [], "present"),
        ("missing 2025-03, seen 2025-03-10", [], "missing"),
        ("missing, trapped 2024-01-01", [], "missing"),
        ("present, missing 2025", [], "missing"),
        ("missing 2025, present 2026-02-01", [], "present"),
        ("adopted 2025, seen 2026-01-01", [], "adopted"),
        ("adopted 2025, present 2026-01-01", [], "present"),
        ("died 2025, present 2026-01-01", [], "dead"),
        ("died 2025", ["2026-01-01"], "dead"),
    ],
)
def test_only_what_surely_follows_a_departure_overturns_it(story, photos, status):
    assert account(story, photos).now.status == status


@pytest.mark.parametrize(
    ("story", "photos", "stage"),
    [
        ("trapped 2026-01-01", [], "trapped"),
        ("trapped 2026-01-01, neutered 2026-01-02", [], "clinic"),
        ("trapped 2026-01-01, clinic 2026-01-01, trapped 2026-01-01", [], "clinic"),
        ("trapped 2026-01-01, clinic 2026-01-01, trapped 2026-01-02", [], "clinic"),
        ("trapped 2026-05, released 2026-05-09", [], "released"),
        ("released 2026-05-09, clinic 2026-05-09, trapped 2026-05-09", [], "released"),
        ("released 2026-05-09, trapped 2026-05-10", [], "released"),
        ("trapped 2026-05-01, released 2026-05-09, trapped 2026-05-10", [], "trapped"),
        ("trapped 2026-01-01, adopted 2026-02", [], None),
        ("trapped 2026-01-01", ["2026-01-01"], "trapped"),
        ("trapped 2026-01-01", ["2026-01-02"], None),
    ],
)
def test_a_trapping_is_one_episode(story, photos, stage):
    assert account(story, photos).now.stage == stage


def test_a_step_counts_once_however_it_was_told_and_another_trapping_counts_again():
    once = "trapped 2026-05-02, vaccinated 2026-05-03, released 2026-05-04"
    again = "trapped 2026-05, trapped 2026-05-03, vaccinated 2026, vaccinated 2026-05-04, released 2026-05-05"
    assert deeds(f"{once}, {again}") == ["released", "trapped", "vaccinated"]
    assert deeds(f"{once}, trapped 2026-09-01") == ["released", "trapped", "trapped", "vaccinated"]


def test_a_month_is_a_span_in_which_the_neutering_is_not_known():
    told_by_month = account("neutered 2025-05")
    states = [told_by_month.on(day).neutering for day in ("2025-04-30", "2025-05-15", "2025-05-31")]
    assert states == ["intact", "not_known", "neutered"]


def figures(one):
    """All that a page or a report reads, without the rows' ids."""
    cares = [one.on(day) for day in (*DAYS, TODAY)]
    states = [(c.neutering, c.neutered_on, c.vaccinated, c.vaccinated_on, c.status, c.stage) for c in cares]
    return states, [one.place_on(day) for day in DAYS], one.deeds, [dispute.kind for dispute in one.disputes]


photo_days = st.lists(st.sampled_from(DAYS), max_size=3).map(sorted)
ear_tips = st.sampled_from([None, *EarTip])


@settings(max_examples=300)
@given(stories, photo_days, ear_tips, st.randoms(use_true_random=False))
def test_neither_the_order_of_entry_nor_a_second_entry_changes_anything(story, photos, ear_tip, random):
    entered_again = story + random.sample(story, random.randint(0, len(story)))
    random.shuffle(entered_again)
    one, other = (Account(events_of(each), Traces(photos, ear_tip), TODAY) for each in (story, entered_again))
    assert figures(one) == figures(other)


@settings(max_examples=300)
@given(stories, photo_days, ear_tips)
def test_a_cat_that_was_found_intact_today_never_counts_as_neutered(story, photos, ear_tip):
    found = Event(99, 1, EventKind.INTACT, TODAY, f"{TODAY}T10:00:00")
    earlier = [replace(event, recorded_at="2026-11-30T09:00:00") for event in events_of(story)]
    care = Account([*earlier, found], Traces(photos, ear_tip), TODAY).now
    assert care.neutering in (Neutering.INTACT, Neutering.DISPUTED)
