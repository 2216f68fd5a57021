"""Random histories in a real gallery: the quick ways to read them, merging, and the report's sums."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gallery.catalogue.care.account import Account
from gallery.catalogue.care.events import all_events
from gallery.catalogue.care.reading import accounts_of
from gallery.catalogue.care.report import BY_NEUTERING, Figure, Period
from gallery.catalogue.details import EarTip
from gallery.store.record import now
from gallery.store.roles import OPERATOR
from tests.support.stories import DAYS, stories

histories = st.tuples(stories, st.sampled_from([None, *EarTip]))
periods = st.lists(st.sampled_from(DAYS), min_size=2, max_size=2).map(lambda days: Period(*sorted(days)))
# Each example has a colony of its own.
in_one_gallery = settings(max_examples=80, suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def new_colony(gallery):
    def new_colony():
        name = f"Colony {len(gallery.colonies.all())}"
        gallery.colonies.add(name, OPERATOR)
        return gallery.colonies.find(name)

    return new_colony


def add_cat(gallery, colony, history):
    """As an import writes it, with no question and no date filled in."""
    story, ear_tip = history
    with gallery.record.transaction():
        cat = gallery.record.insert("cats", name="Tom", colony_id=colony, ear_tip=ear_tip, added_at=now())
        for kind, day in story:
            gallery.record.insert("events", cat_id=cat, kind=kind, day=day, recorded_at="2026-11-30T09:00:00")
    return cat


def counts(gallery, colony, period):
    total = gallery.census.report(period, [colony]).total
    return {figure: total.count(figure) for figure in Figure}


@in_one_gallery
@given(histories)
def test_reading_only_what_matters_gives_the_account_of_every_event(gallery, new_colony, history):
    cat = add_cat(gallery, new_colony(), history)
    quick = accounts_of(gallery.record, gallery.clock, [cat])[cat]
    whole = Account(all_events(gallery.record, cat), quick.traces, quick.today)
    assert (quick.now.status, quick.now.stage, quick.deeds) == (whole.now.status, whole.now.stage, whole.deeds)
    assert [quick.place_on(day) for day in DAYS] == [whole.place_on(day) for day in DAYS]
    assert (cat in gallery.cats.disputed()) == bool(whole.disputes)


@in_one_gallery
@given(histories, periods)
def test_merging_a_cat_with_its_own_copy_changes_no_figure(gallery, new_colony, history, period):
    colony = new_colony()
    cat = add_cat(gallery, colony, history)
    before = counts(gallery, colony, period)
    gallery.curation.merge(add_cat(gallery, colony, history), cat, OPERATOR)
    assert counts(gallery, colony, period) == before


@in_one_gallery
@given(st.lists(histories, max_size=4), periods)
def test_the_report_adds_up(gallery, new_colony, cats, period):
    colony = new_colony()
    for history in cats:
        add_cat(gallery, colony, history)
    count = counts(gallery, colony, period)
    assert count["at_start"] + count["arrivals"] - count["departures"] == count["present"]
    assert sum(count[figure] for figure in BY_NEUTERING.values()) == count["present"]
    assert count["adopted"] + count["died"] + count["went_missing"] == count["departures"]
