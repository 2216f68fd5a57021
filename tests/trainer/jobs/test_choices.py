"""What an admin chose stands, and what is said about a run is true."""

from dataclasses import replace

import pytest

from gallery.store.consent import Consent, Unconfirmed
from gallery.store.history.staleness import Stale
from gallery.store.history.versions import Version
from gallery.store.roles import OPERATOR, Role
from reid_core.matching.judge import Calibration
from reid_core.matching.verdict import Rule
from reid_core.networks.backbones import REGISTRY
from tests.support.drawn import OTHER, TINY, photo
from tests.support.galleries import ask, enrol, populate
from trainer.dataset import load_dataset
from trainer.evaluation.comparison import matches_fewer
from trainer.evaluation.results import Result
from trainer.execution import execute, run_now
from trainer.jobs import background
from trainer.jobs.effects import Effect, RunEffect, effect_of
from trainer.orders import Kind, Retrain
from trainer.recipe import WHITENING, Recipe
from trainer.report import calibrated
from trainer.runs import Runs, Status
from trainer.study import Study

PLAIN = Retrain(recipe=WHITENING)
QUICK = Retrain(recipe=Recipe(steps=5))


@pytest.fixture
def admin(person):
    return person("Ada", Role.ADMIN)


@pytest.fixture(autouse=True)
def runs_in_this_process(monkeypatch):
    """The tiny embedder and its backbones exist only here."""
    monkeypatch.setitem(REGISTRY, "other", OTHER)
    monkeypatch.setattr(background, "start", run_now)


def automatic_run(gallery, coat):
    gallery.change_settings(retrain_after=1)
    enrol(gallery, f"Newcomer {coat}", coat)
    return run_now(gallery, background.due(gallery))


def test_a_rollback_stands_through_automatic_runs_until_an_admin_retrains(gallery):
    populate(gallery)
    run_now(gallery, PLAIN)
    background.roll_back(gallery, 1, OPERATOR)
    for coat in (200, 300):
        assert automatic_run(gallery, coat).order.kind == Kind.CALIBRATE
    assert (gallery.models.live().id, gallery.models.live().calibration.cats) == (1, 10)
    assert run_now(gallery, PLAIN).result.went_live
    enrol(gallery, "Later", 400)
    assert background.due(gallery).kind == Kind.TRAIN


@pytest.mark.parametrize("cats", [2, 8])
def test_a_forced_model_stands_through_an_automatic_run(gallery, cats):
    populate(gallery, cats)
    forced = run_now(gallery, replace(QUICK, force=True)).result.model_id
    assert automatic_run(gallery, 200).status == Status.DONE
    assert (gallery.models.live().id, gallery.models.is_held()) == (forced, True)


def test_a_rollback_stands_against_a_run_that_was_still_starting(gallery):
    populate(gallery)
    run_now(gallery, PLAIN)
    runs, last_switch = Runs(gallery.folder), gallery.models.last_switch()
    starting = runs.begun(2, PLAIN, 0)
    background.roll_back(gallery, 1, OPERATOR)
    assert "it stays" in str(execute(gallery, runs, starting, last_switch).result.reason)
    assert (gallery.models.live().id, gallery.models.is_held()) == (1, True)


@pytest.mark.parametrize("cats", [5, 8])
def test_a_retrain_replaces_a_forced_model_that_matches_no_known_cat(gallery, cats):
    populate(gallery, cats)
    run_now(gallery, Retrain(recipe=Recipe.of(head="whitening", width=2), force=True))
    assert ask(gallery, photo(10, shot=9)).verdict != "match"
    assert run_now(gallery, QUICK).result.went_live
    assert (ask(gallery, photo(10, shot=9)).verdict, gallery.models.is_held()) == ("match", False)


def test_a_past_run_names_the_model_that_is_live_now(gallery):
    populate(gallery)
    runs = [run_now(gallery, PLAIN), run_now(gallery, PLAIN)]
    assert [effect_of(run, gallery.models).effect for run in runs] == [Effect.LIVE, Effect.KEPT]
    background.roll_back(gallery, 1, OPERATOR)
    effects = [effect_of(run, gallery.models) for run in runs]
    assert effects == [RunEffect(Effect.WAS_LIVE, 2, 1), RunEffect(Effect.WAS_KEPT, 2, 1)]


def test_a_run_killed_just_after_going_live_does_not_say_that_it_changed_nothing(gallery):
    populate(gallery)
    killed = replace(run_now(gallery, PLAIN), status=Status.INTERRUPTED, result=Result())
    assert effect_of(killed, gallery.models) == RunEffect(Effect.LIVE, 2, 2)


@pytest.mark.parametrize(
    "act",
    [
        lambda gallery, by: background.again(gallery, 1, by, force=True),
        lambda gallery, by: background.again(gallery, 1, by, force=False),
        lambda gallery, by: background.roll_back(gallery, 2, by),
    ],
    ids=["force", "run again", "put live"],
)
def test_an_action_that_would_switch_the_backbone_says_so_first(gallery, admin, act):
    populate(gallery)
    run_now(gallery, replace(PLAIN, backbone="other", force=True))
    background.roll_back(gallery, 1, OPERATOR)
    with pytest.raises(Unconfirmed, match="from tiny to other") as question:
        act(gallery, admin)
    assert gallery.models.live().id == 1
    act(gallery, admin.agreeing(*question.value.choices))
    assert gallery.models.live().backbone == OTHER


def test_forcing_from_an_older_report_uses_that_reports_backbone_after_asking(gallery, admin):
    populate(gallery)
    run_now(gallery, QUICK)
    run_now(gallery, replace(PLAIN, backbone="other", force=True))
    with pytest.raises(Unconfirmed, match="from other to tiny"):
        background.again(gallery, 1, admin, force=True)
    forced = background.again(gallery, 1, admin.agreeing(Consent.OTHER_BACKBONE), force=True)
    assert (forced.result.winner, gallery.models.live().backbone) == (QUICK.recipe.name, TINY)


def test_a_stale_page_asks_before_it_puts_a_model_live(gallery, admin):
    populate(gallery)
    stale = admin.having_seen(Version.of(gallery.record))
    run_now(gallery, PLAIN)
    for attempt in (
        lambda: background.roll_back(gallery, 1, stale),
        lambda: background.again(gallery, 1, stale, force=True),
        lambda: background.retrain(gallery, WHITENING, stale, force=True),
    ):
        with pytest.raises(Stale):
            attempt()
    assert gallery.models.live().id == 2
    background.roll_back(gallery, 1, admin.having_seen(Version.of(gallery.record)))
    assert gallery.models.live().id == 1


def test_a_stale_cancel_never_stops_a_later_run(gallery):
    populate(gallery)
    first = run_now(gallery, PLAIN)
    assert not background.cancel(gallery, OPERATOR)
    assert run_now(gallery, PLAIN, lambda _: background.cancel(gallery, OPERATOR, first.id)).status == Status.DONE
    assert run_now(gallery, PLAIN, lambda _: background.cancel(gallery, OPERATOR, 3)).status == Status.CANCELLED


def test_a_model_that_never_matches_counts_as_matching_fewer_known_cats(gallery):
    populate(gallery)
    matching = calibrated(Study(load_dataset(gallery)), WHITENING, Rule())
    silent = replace(matching, calibration=Calibration())
    assert matches_fewer(silent, matching)
    assert not matches_fewer(matching, silent)
    assert not matches_fewer(matching, matching)
