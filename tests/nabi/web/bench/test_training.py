"""What the bench says about the live model and the runs."""

from dataclasses import replace

import gradio as gr
import pytest
from pydantic import Field

from benchmarks.driving import Client
from gallery.store.roles import OPERATOR, Role
from nabi.locales import languages
from nabi.texts import Texts
from nabi.web.bench.layout import build_bench
from nabi.web.bench.tabs import recipe_controls
from reid_core.networks.backbones import REGISTRY
from tests.support.bench import opened_bench
from tests.support.drawn import OTHER
from tests.support.galleries import populate
from trainer.execution import run_now
from trainer.jobs import background
from trainer.orders import Retrain
from trainer.recipe import NO_HEAD, WHITENING, Recipe


@pytest.fixture
def bench(gallery, url):
    admin = Client(url).join(gallery, "Ada", Role.ADMIN)
    return lambda: opened_bench(admin)


def test_after_a_rollback_the_bench_names_one_live_model(bench, gallery):
    populate(gallery)
    run_now(gallery, Retrain(recipe=WHITENING))
    assert "Model 2 is live." in bench()
    background.roll_back(gallery, 1, OPERATOR)
    page = bench()
    assert "Model 2 is live" not in page
    assert "model 1 is live now" in page
    assert "An admin chose the live model" in page


def test_the_page_says_when_the_live_model_can_never_match(bench, gallery):
    populate(gallery, 2)
    assert "never says" not in bench()
    run_now(gallery, Retrain(recipe=WHITENING.but(width=2), force=True))
    assert "never says" in bench()


def test_the_page_says_what_the_judge_rests_on(bench, gallery):
    populate(gallery)
    page = bench()
    assert "is the one that Nabi ships" in page
    assert '"tiny", "starter (the head that Nabi ships)"' in page
    run_now(gallery, Retrain(recipe=WHITENING))
    assert "adjusted on 8 cats of this gallery" in bench()


def test_the_page_says_when_a_model_is_from_another_release(bench, gallery):
    assert "another release" not in bench()
    gallery.models.recalibrate(1, replace(gallery.models.live().calibration, starter=None))
    assert "another release" in bench()


def test_a_backbone_with_no_starter_is_said_to_lack_a_judge_and_then_matches(bench, gallery, monkeypatch):
    monkeypatch.setitem(REGISTRY, "other", OTHER)
    run_now(gallery, Retrain(backbone="other"))
    assert "It has no judge" in bench()
    populate(gallery)
    run_now(gallery, Retrain(recipe=WHITENING))
    assert "until its judge has been adjusted on 30 cats" in bench()
    gallery.change_settings(fixed_threshold=0.5)
    page = bench()
    assert "The fixed cosine 0.5 decides" in page
    assert "never says" not in page


def test_the_table_of_runs_says_both_what_was_tried_and_what_went_live(bench, gallery):
    populate(gallery, 2)
    run_now(gallery, Retrain(recipe=Recipe(loss="arcface")))
    assert '"1 Retrain", "Done", "arcface · tiny", "Model 2: whitening · tiny"' in bench()


@pytest.mark.parametrize("language", languages())
def test_a_new_option_of_recipe_gets_its_control_before_it_has_a_text(site, monkeypatch, language):
    class WithDropout(Recipe, frozen=True):
        input_dropout: float = Field(default=0.25, ge=0, lt=1)

    monkeypatch.setattr(recipe_controls, "Recipe", WithDropout)
    blocks = build_bench(site, Texts(language)).blocks.values()
    assert [block.value for block in blocks if getattr(block, "label", None) == "Input dropout"] == [0.25, "0.25"]
    with gr.Blocks(analytics_enabled=False):
        controls = recipe_controls.RecipeControls(Texts(language))
    assert controls.recipe([*(control.value for control in controls.inputs[:-1]), 0.5]).input_dropout == 0.5


def test_figures_name_the_recipe_that_won_and_the_result_opens_with_one_sentence(bench, gallery):
    populate(gallery)
    run_now(gallery, Retrain(recipe=NO_HEAD))
    page = bench()
    assert '"none · tiny", "Model 2: whitening · tiny", "whitening: 100.0%' in page
    assert "<b>Nothing clearly beat whitening: the nearest was" in page
    assert "Reciprocal rank decides." in page
