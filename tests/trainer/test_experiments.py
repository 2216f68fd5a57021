import json
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.speed.generated import store
from gallery.gallery import Gallery
from gallery.maintenance.backup.restoring import restore
from gallery.store.roles import OPERATOR, NotAllowed, Role
from reid_core.errors import NabiError
from reid_core.images.box import WHOLE
from reid_core.matching.head import unit
from reid_core.networks.backbones import REGISTRY
from tests.support.drawn import OTHER, TINY, DrawnVision, photo
from tests.support.galleries import ask, enrol, names, populate, store_cats
from trainer.execution import put_row_live, run_experiment, run_now
from trainer.experiment import MOST_ROWS, Experiment
from trainer.exports.paper_table import paper_files
from trainer.jobs import background
from trainer.orders import Retrain, Tune
from trainer.recipe import WHITENING, Recipe
from trainer.recommending import conclusion, recommendation
from trainer.runs import Runs

QUICK = Recipe(steps=5, start="random", margin=2)  # drawn cats are so easy that the usual start has no loss
TWO_BY_TWO = Experiment(QUICK, losses=["triplet", "arcface"], backbones=["live", "other"])


@pytest.fixture(autouse=True)
def other_backbone(monkeypatch):
    monkeypatch.setitem(REGISTRY, "other", OTHER)


def tried(run):
    return [(row.recipe.loss, row.backbone.name) for row in run.result.rows]


def test_options_that_a_combination_ignores_make_no_twin_rows():
    plan = Experiment(
        losses=["triplet", "arcface", "arcface"],
        heads=["none", "whitening", "projection"],
        miners=["hard", "all"],
        seeds=[0, 1],
    )
    assert [(recipe.name, recipe.seed) for recipe in plan.recipes()] == [
        ("none", 0),
        ("whitening", 0),
        *((name, seed) for name in ("triplet miner=hard", "triplet miner=all", "arcface") for seed in (0, 1)),
    ]


def test_any_option_takes_a_list_and_one_that_no_row_uses_is_refused(gallery):
    lists = {"loss": ["triplet", "arcface"], "margin": ["0.1", 0.3], "corrections": [False]}
    assert [recipe.name for recipe in Experiment(lists=lists).recipes()] == [
        "triplet margin=0.1 corrections=False",
        "triplet margin=0.3 corrections=False",
        "arcface corrections=False",
    ]
    with pytest.raises(NabiError, match="margin has no effect on arcface"):
        run_experiment(gallery, Experiment(lists=lists | {"loss": ["arcface"]}))


@pytest.mark.parametrize(
    ("lists", "cause"),
    [
        ({"seeds": range(10**9)}, f"at most {MOST_ROWS} rows"),
        ({"seeds": range(51), "backbones": ["a", "b"]}, f"at most {MOST_ROWS} rows"),
        ({"losses": ["cosface"]}, "option loss"),
        ({"lists": dict.fromkeys(("width", "steps", "batch_size"), range(4, 90))}, f"at most {MOST_ROWS} rows"),
        ({"lists": {"folds": [3, 5]}}, "one number of folds"),
        ({"seeds": [-1]}, "option seed"),
    ],
)
def test_an_experiment_that_is_too_large_or_misspelt_is_refused_before_it_starts(lists, cause):
    with pytest.raises(NabiError, match=cause):
        Experiment(**lists)


def test_each_combination_gets_its_own_row_and_nothing_about_the_live_model_changes(gallery):
    store_cats(gallery, 3, 3)
    before = gallery.models.all(), gallery.models.is_held(), background.due(gallery), ask(gallery, photo(10, shot=9))
    run = run_experiment(gallery, TWO_BY_TWO)
    assert tried(run) == [("triplet", "tiny"), ("arcface", "tiny"), ("triplet", "other"), ("arcface", "other")]
    assert [row.report.recipe for row in run.result.rows] == [recipe.name for recipe in TWO_BY_TWO.recipes()] * 2
    assert len({tuple(row.curves.loss) for row in run.result.rows}) == 4
    assert all(row.seconds > 0 and row.peak_megabytes > 0 and row.photo_milliseconds for row in run.result.rows)
    assert (gallery.models.all(), gallery.models.is_held(), background.due(gallery)) == before[:3]
    assert ask(gallery, photo(10, shot=9)).candidates == before[3].candidates


def test_any_number_of_experiments_does_not_make_retraining_due(gallery):
    populate(gallery)
    run_now(gallery, Retrain(recipe=WHITENING))
    for _ in range(11):
        run_experiment(gallery, Experiment(heads=["none"]))
    assert background.due(gallery) is None


def test_all_rows_ask_the_same_questions_whatever_their_seed_or_backbone_or_later_labels(gallery):
    populate(gallery)
    runs = Runs(gallery.folder)

    def label_meanwhile(progress):
        if progress.stage == "reporting" and not gallery.cats.named("Late"):
            enrol(gallery, "Late", 500)

    plan = Experiment(QUICK, seeds=[1, 2], backbones=["live", "other"])
    rows = run_experiment(gallery, plan, label_meanwhile).result.rows
    asked = [[(query.sighting, query.cat, query.fold) for query in runs.scores(row)] for row in rows]
    assert (asked, len(asked[0]), gallery.cats.count()) == ([asked[0]] * 4, 24, 9)
    assert rows[0].curves.loss != rows[1].curves.loss
    assert gallery.check().problems == []


def test_rows_show_as_they_finish_and_outlive_a_cancel(gallery):
    populate(gallery)
    runs = Runs(gallery.folder)

    def cancel_after_one_row(_):
        if runs.latest().result.rows:
            runs.cancel()

    run = run_experiment(gallery, TWO_BY_TWO, cancel_after_one_row)
    assert (run.status, tried(runs.get(run.id))) == ("cancelled", [("triplet", "tiny")])


def test_a_backbone_or_head_that_cannot_be_had_costs_only_its_own_rows(gallery, tmp_path):
    populate(gallery)
    plan = Experiment(heads=["starter", "none"], backbones=[f"other={tmp_path}", "other", "tiny", "live"])
    result = run_experiment(gallery, plan).result
    assert [(row.recipe.name, row.backbone) for row in result.rows] == [
        ("starter", TINY),
        ("none", TINY),
        ("none", OTHER),
    ]
    assert [(failure.recipe, str(failure.reason)) for failure in result.failures] == [
        (None, f"{tmp_path} holds no model.safetensors."),
        ("starter", "Nabi ships no head for this backbone."),
    ]
    nothing = run_experiment(gallery, Experiment(backbones=[f"other={tmp_path}"]))
    assert (nothing.status, str(nothing.result.reason)) == ("failed", f"{tmp_path} holds no model.safetensors.")


def test_rows_and_scores_stay_out_of_the_registry_and_are_backed_up_and_checked(gallery, tmp_path):
    populate(gallery)
    run = run_experiment(gallery, TWO_BY_TWO)
    runs = Runs(gallery.folder)
    assert len(json.dumps(json.loads((runs.folder / "runs.json").read_text()))) < 5000
    gallery.back_up(tmp_path / "backup")
    restore(tmp_path / "backup", tmp_path / "restored")
    restored = Runs(tmp_path / "restored")
    assert restored.get(run.id).result.rows == run.result.rows
    assert restored.scores(run.row(4)) == runs.scores(run.row(4))

    runs.labels_path(run.row(4).scores).write_bytes(b"cut")
    assert run.row(4).scores in str(gallery.check().problems[0])
    with pytest.raises(NabiError, match="missing or damaged"):
        runs.scores(run.row(4))


def test_a_row_goes_live_as_it_was_tried_and_can_be_rolled_back(gallery, monkeypatch):
    populate(gallery)
    run = run_experiment(gallery, replace(TWO_BY_TWO, seeds=[7]))
    row = run.row(4)
    monkeypatch.setitem(REGISTRY, "other", replace(OTHER, revision="2"))
    promotion = background.promotion(gallery, run.id, 4, OPERATOR)
    assert (promotion.switches_backbone, promotion.baseline_is_live, promotion.was_held) == (True, True, False)

    promoted = put_row_live(gallery, run.id, 4)
    live = gallery.models.live()
    assert (live.backbone, Recipe.of(**live.recipe)) == (OTHER, QUICK.but(loss="arcface", seed=7).without_ignored())
    assert (promoted.result.report, gallery.models.is_held()) == (row.report, True)
    with pytest.raises(NabiError, match="Another model has gone live"):
        background.put_row_live(gallery, run.id, 1, OPERATOR, shown_live=promotion.live.id)
    background.roll_back(gallery, 1, OPERATOR)
    assert (gallery.models.live().id, names(ask(gallery, photo(10, shot=9)))[0]) == (1, "Cat 1")


@pytest.mark.parametrize(("live_noise", "other_noise", "wins"), [(3, 1, True), (1, 6, False), (0.1, 0.1, False)])
def test_another_backbone_is_recommended_and_goes_live_only_if_it_is_clearly_better(
    gallery, live_noise, other_noise, wins
):
    store_cats(gallery, live_noise, other_noise)
    expected = OTHER if wins else TINY
    run = run_experiment(gallery, Experiment.of_backbones(["other"]))
    advice = recommendation(run)
    assert conclusion(run).startswith("whitening · other won, by +0." if wins else "Nothing clearly beat model 1")
    assert (advice.is_switch, advice.row.backbone, advice.best_other.backbone) == (wins, expected, OTHER)

    due = background.due(gallery)
    result = run_now(gallery, Retrain(recipe=WHITENING, backbone="other")).result
    assert (gallery.models.live().backbone, result.switch_lost, result.backbone) == (expected, not wins, OTHER)
    assert background.due(gallery) == (None if wins else due)
    run_now(gallery, Retrain(recipe=WHITENING, backbone="other", force=True))
    assert gallery.models.live().backbone == OTHER


def test_a_comparison_in_which_no_other_backbone_loads_says_so(gallery):
    populate(gallery)
    run = run_experiment(gallery, Experiment.of_backbones(["other=nowhere"]))
    assert conclusion(run).startswith("Nothing could be compared")


def test_a_join_is_measured_goes_live_and_answers(gallery):
    populate(gallery)
    run = run_experiment(gallery, Experiment.of_backbones(["live+other"]))
    put_row_live(gallery, run.id, 2)
    enrol(gallery, "Late", 500)
    assert (gallery.models.live().backbone.name, names(ask(gallery, photo(500, shot=9)))[0]) == ("other+tiny", "Late")
    assert gallery.check().problems == []


def test_all_queries_can_be_asked_and_seeds_fold_into_one_line_of_a_papers_table(gallery, monkeypatch):
    monkeypatch.setattr("trainer.evaluation.folds.MOST_QUERIES", 60)
    store_cats(gallery, 3, 3)
    run = run_experiment(gallery, Experiment(QUICK, heads=["none", "projection"], seeds=[0, 1], all_queries=True))
    frozen, *trained = (100 * row.report.rank1.value for row in run.result.rows)
    files = {name: content.decode("utf-8-sig") for name, content in paper_files(run).items()}
    assert [line.split(",")[2:4] for line in files["table.csv"].splitlines()[1:]] == [
        ["1", f"{frozen:.1f}"],
        ["2", f"{np.mean(trained):.1f} ± {np.std(trained, ddof=1):.1f}"],
    ]
    assert "All 150 queries of 30 cats" in files["protocol.txt"]
    assert (r"$\pm$" in files["table.tex"], "All 150 queries" in files["table.tex"]) == (True, True)


def test_a_backbone_does_not_win_just_because_the_live_head_is_untrained(gallery):
    chance = np.random.default_rng(0)
    cats = np.repeat(np.arange(30), 5)
    poses = chance.standard_normal((len(cats), 3)) @ chance.standard_normal((3, 48))  # which whitening takes away
    features = unit(chance.standard_normal((30, 48))[cats] + 2 * poses + 0.3 * chance.standard_normal((len(cats), 48)))
    ids = store(gallery, features, [f"Cat {cat}" for cat in cats], [str(row) for row in range(len(cats))])
    for sighting, vector in zip(gallery.sightings.get(ids), features, strict=True):
        gallery.features.put(sighting.photo, WHOLE, OTHER, vector)
    result = run_now(gallery, Retrain(recipe=WHITENING, backbone="other")).result
    assert result.switch_gain.low > 0
    assert (result.switch_lost, gallery.models.live().backbone) == (True, TINY)


def test_a_gallery_with_too_few_cats_to_compare_still_switches_backbone(tmp_path):
    gallery = Gallery(tmp_path, DrawnVision(), TINY)
    populate(gallery, 3)
    assert "the gallery has 3" in str(run_experiment(gallery, TWO_BY_TWO).result.reason)
    run_now(gallery, Retrain(backbone="other"))
    assert gallery.models.live().backbone == OTHER


@pytest.mark.parametrize("role", [Role.VOLUNTEER, Role.CURATOR])
def test_only_an_admin_experiments_or_puts_a_row_live(gallery, person, role):
    someone = person("Mina", role)
    for attempt in (
        lambda: background.experiment(gallery, TWO_BY_TWO, someone),
        lambda: background.start(gallery, Tune(folder="tuned", person_id=someone.id)),
        lambda: background.promotion(gallery, 1, 1, someone),
        lambda: background.put_row_live(gallery, 1, 1, someone),
    ):
        with pytest.raises(NotAllowed):
            attempt()
