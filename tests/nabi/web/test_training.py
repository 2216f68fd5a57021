from dataclasses import replace

from reid_core.backbones import REGISTRY
from tests.support.drawn import OTHER
from tests.support.galleries import populate
from tests.support.handlers import answer
from trainer.execution import run_now
from trainer.recipe import WHITENING
from trainer.runs import Order


def test_after_a_rollback_every_page_names_one_live_model(site, gallery):
    populate(gallery)
    run_now(gallery, Order(recipe=WHITENING))
    assert "Model 2 is live." in answer(site, "page_training").html
    answer(site, "roll_back", "model=1")
    training, report = answer(site, "page_training").html, answer(site, "page_report", "run=1").html
    for page in (training, report):
        assert "Model 2 is live" not in page
        assert "model 1 is live now" in page
    assert "An admin chose the live model" in training


def test_the_page_says_when_the_live_model_can_never_match(site, gallery):
    populate(gallery, 2)
    assert "never says" not in answer(site, "page_training").html
    run_now(gallery, Order(recipe=WHITENING.but(width=2), force=True))
    assert "never says" in answer(site, "page_training").html


def test_saving_one_setting_leaves_the_others(site, gallery):
    gallery.change_settings(stranger_rate=0.05, fixed_threshold=0.5)
    answer(site, "save_settings", "retrain_after=7")
    settings = gallery.settings
    assert (settings.stranger_rate, settings.fixed_threshold, settings.retrain_after) == (0.05, 0.5, 7)
    answer(site, "save_settings", "fixed_threshold=")
    assert (gallery.settings.fixed_threshold, gallery.settings.retrain_after) == (None, 7)
    assert answer(site, "save_settings").notice == "No setting was changed."


def test_a_run_on_few_cats_says_that_its_head_went_live_uncompared(site, gallery):
    populate(gallery, 2)
    run_now(gallery, Order())
    page = answer(site, "page_training").html
    for text in ("Model 2 is live.", "Nothing was compared", "the gallery has 2 and 2", "Recipe: whitening."):
        assert text in page
    assert "See the report" not in page
    assert "live anyway" not in page


def test_the_page_says_what_the_judge_rests_on(site, gallery):
    populate(gallery)
    page = answer(site, "page_training").html
    assert "is the one that Nabi ships" in page
    assert "tiny · starter (the head that Nabi ships)" in page
    run_now(gallery, Order(recipe=WHITENING))
    assert "adjusted on 8 cats of this gallery" in answer(site, "page_training").html
    assert "<th>starter (the head that Nabi ships)</th>" in answer(site, "page_report", "run=1").html


def test_the_page_says_when_a_model_is_from_another_release(site, gallery):
    assert "another release" not in answer(site, "page_training").html
    gallery.models.recalibrate(1, replace(gallery.models.live().calibration, starter=None))
    assert "another release" in answer(site, "page_training").html


def test_a_backbone_with_no_starter_is_said_to_lack_a_judge_and_then_matches(site, gallery, monkeypatch):
    monkeypatch.setitem(REGISTRY, "other", OTHER)
    assert "ships no head or judge" in answer(site, "show_licence", "backbone=other").html
    run_now(gallery, Order(backbone="other"))
    assert "It has no judge" in answer(site, "page_training").html
    populate(gallery)
    run_now(gallery, Order(recipe=WHITENING))
    assert "until its judge has been adjusted on 30 cats" in answer(site, "page_training").html
    gallery.change_settings(fixed_threshold=0.5)
    page = answer(site, "page_training").html
    assert "The fixed cosine 0.5 decides" in page
    assert "never says" not in page


def test_a_report_draws_support_only_where_a_judge_decided(site, gallery):
    populate(gallery)
    run_now(gallery, Order(recipe=WHITENING))
    gallery.change_settings(fixed_threshold=0.5)
    run_now(gallery, Order(recipe=WHITENING))
    drawn = ["Support for the first cat" in answer(site, "page_report", f"run={run}").html for run in (1, 2)]
    assert drawn == [True, False]
