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
