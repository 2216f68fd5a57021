"""Retraining, settings and backbones on the bench."""

import re

import pytest
from playwright.sync_api import expect

from benchmarks.driving import ROOT
from gallery.store.roles import OPERATOR, Role
from nabi.web.bench import layout
from reid_core.networks.backbones import REGISTRY
from tests.support.bench import field, open_bench, open_tab, pick, sees_soon, unfold_section
from tests.support.drawn import OTHER
from tests.support.galleries import populate, store_cats
from tests.support.networks import small_timm_folder
from tests.support.pages import press, sees
from trainer.execution import run_now
from trainer.jobs import background
from trainer.orders import Retrain
from trainer.recipe import WHITENING, Recipe
from trainer.runs import Runs

pytestmark = pytest.mark.slow


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_a_run_can_be_watched_cancelled_and_resumed_from_a_new_tab(bench, gallery):
    populate(gallery)
    page = bench()
    unfold_section(page, "Advanced")
    field(page, "Most steps").fill("100000")
    button(page, "Retrain").dblclick(delay=80)
    sees(page, "You can close this tab")
    page.close()
    page = bench()
    expect(page.locator("#live-loss canvas, #live-loss svg.marks")).to_be_visible(timeout=180_000)
    press(page, "Cancel")
    sees(page, "Cancelled. The live model is untouched.")
    assert [run.order.recipe.steps for run in Runs(gallery.folder).all()] == [100_000]
    press(page, "Run it again")
    sees(page, "Run 2: ")
    press(page, "Cancel")
    sees(page, "Run 2: Cancelled.")


def test_a_wrong_option_is_named_and_stays_to_be_mended(bench, gallery):
    page = bench()
    unfold_section(page, "Advanced")
    field(page, "Triplet margin").fill("-1")
    press(page, "Retrain")
    sees(page, "The option margin is wrong")
    expect(field(page, "Triplet margin")).to_have_value("-1")
    assert Runs(gallery.folder).all() == []


def test_saving_one_setting_leaves_the_others_and_asks_about_a_newer_change(bench, gallery):
    gallery.change_settings(fixed_threshold=0.5)
    page = bench("Models")
    fixed = field(page, "One fixed cosine instead (for research)")
    expect(fixed).to_have_value("0.5")
    gallery.change_settings(stranger_rate=0.05)
    field(page, "Retrain after this many labels (0: never)").fill("7")
    press(page, "Save")
    sees(page, "This has changed since you opened the page.")
    press(page, "Do it anyway")
    sees(page, "Saved.")
    settings = gallery.settings
    assert (settings.stranger_rate, settings.fixed_threshold, settings.retrain_after) == (0.05, 0.5, 7)
    press(page, "Save")
    sees(page, "No setting was changed.")
    fixed.fill("")
    press(page, "Save")
    sees(page, "Saved.")
    assert (gallery.settings.fixed_threshold, gallery.settings.retrain_after) == (None, 7)


def test_a_run_on_few_cats_says_that_its_head_went_live_uncompared(bench, gallery):
    populate(gallery, 2)
    run_now(gallery, Retrain())
    page = bench()
    for text in ("Model 2 is live.", "Nothing was compared", "the gallery has 2 and 2", "Recipe: whitening."):
        sees(page, text)
    expect(button(page, "See the report")).to_be_hidden()
    expect(page.get_by_role("button", name="live anyway")).to_be_hidden()


def test_a_report_names_the_starter_and_draws_support_only_where_a_judge_decided(bench, gallery):
    populate(gallery)
    run_now(gallery, Retrain(recipe=WHITENING))
    gallery.change_settings(fixed_threshold=0.5)
    run_now(gallery, Retrain(recipe=WHITENING))
    gallery.models.activate(1, OPERATOR)
    page = bench("Reports", width=1200)
    for run in (1, 2):
        pick(page, "Runs and rows to overlay", f"Run {run}")
    sees(page, "model 1 is live now")
    expect(page.locator("#standings")).to_contain_text("starter (the head that Nabi ships)")
    expect(page.locator("#strengths")).to_be_visible()
    pick(page, "Mistakes, map and verdicts of", "Run 2")
    expect(page.locator("#strengths")).to_be_hidden()
    expect(page.locator("#scores")).to_be_visible()


def test_a_backbones_licence_is_shown_before_a_switch(bench, gallery, monkeypatch):
    monkeypatch.setitem(REGISTRY, "other", OTHER)
    page = bench("Backbones")
    pick(page, "Backbone to switch to", "other")
    press(page, "Show its licence")
    sees(page, "Licence: MIT")
    sees(page, "ships no head or judge")
    expect(button(page, "Switch to it")).to_be_visible()
    expect(button(page, "Cancel")).to_be_focused()
    page.keyboard.press("Enter")
    expect(button(page, "Switch to it")).to_be_hidden()
    assert Runs(gallery.folder).all() == []


@pytest.mark.parametrize("is_revoked", [True, False])
def test_the_open_tab_of_someone_who_is_no_longer_an_admin_starts_nothing(bench, gallery, person, is_revoked):
    page = bench()
    expect(button(page, "Retrain")).to_be_enabled()
    (member,) = gallery.people.all()
    person("Another", Role.ADMIN)
    if is_revoked:
        gallery.people.revoke(member.id, OPERATOR)
    else:
        gallery.people.set_role(member.id, Role.CURATOR, OPERATOR)
    with page.expect_response(lambda response: response.status == (401 if is_revoked else 403)):
        press(page, "Retrain")
    sees(page, "you may no longer be signed in as an admin")
    assert Runs(gallery.folder).all() == []


def test_the_service_worker_neither_keeps_nor_breaks_the_bench(sign_in):
    page = sign_in(Role.ADMIN, service_workers="allow")
    page.wait_for_function("navigator.serviceWorker.controller")
    open_bench(page, "Models")
    press(page, "Save")
    sees(page, "No setting was changed.")
    kept = "Promise.all((await caches.keys()).map(async (name) => (await caches.open(name)).keys()))"
    urls = page.evaluate(f"async () => (await {kept}).flat().map((request) => request.url)")
    assert [url for url in urls if "/bench" in url] == []


@pytest.mark.parametrize("language", ["en", "ko"])
def test_every_tab_draws_and_fits_a_phone(sign_in, gallery, language):
    populate(gallery)
    run_now(gallery, Retrain(recipe=WHITENING))
    page = sign_in(Role.ADMIN, "/bench", locale=language)
    page.wait_for_selector(".callout")
    expect(page.get_by_role("tab")).to_have_count(6)
    for tab in page.get_by_role("tab").all():
        tab.click()
        page.wait_for_load_state("networkidle")
        expect(page.locator(".toast")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), tab.inner_text()


def test_an_empty_gallery_says_what_a_run_needs(bench):
    page = bench("Models")
    press(page, "Put live")
    sees(page, "Choose a model first.")
    open_tab(page, "Experiments")
    press(page, "Run the experiment")
    sees_soon(page, "the gallery has 0 and 0")


def test_a_second_tab_is_told_of_the_run_that_is_going_and_then_follows_it(bench, gallery):
    populate(gallery)
    page = bench()
    expect(button(page, "Retrain")).to_be_enabled()
    background.retrain(gallery, Recipe(steps=100_000), OPERATOR)
    press(page, "Retrain")
    sees(page, "Run 1 is still going")
    press(page, "Cancel")
    sees_soon(page, "Run 1: Cancelled.")


def test_a_page_that_loses_the_network_during_a_run_follows_it_again(bench, gallery):
    populate(gallery)
    background.retrain(gallery, Recipe(steps=100_000), OPERATOR)
    page = bench()
    sees(page, "You can close this tab")
    page.context.set_offline(True)
    page.wait_for_timeout(3000)
    page.context.set_offline(False)
    background.cancel(gallery, OPERATOR)
    sees_soon(page, "Run 1: Cancelled.")


def test_looking_for_a_better_model_names_its_downloads_and_offers_a_clear_gain(bench, gallery, monkeypatch):
    monkeypatch.setitem(REGISTRY, "other", OTHER)
    monkeypatch.setattr("trainer.experiment.IDENTITY_NETWORKS", ("other",))
    monkeypatch.setattr("trainer.experiment.DEFAULT", "other")
    monkeypatch.setattr(background, "start", run_now)  # only this process knows that backbone
    store_cats(gallery, 3, 1)
    page = bench()
    press(page, "Look for a better model")
    sees(page, "Licence: MIT")
    assert Runs(gallery.folder).all() == []
    press(page, "Download and compare")
    sees_soon(page, "won, by +0.")
    page.get_by_role("button", name="Switch to other").click()
    press(page, "Switch to it")
    sees_soon(page, "Model 2 is live.")
    assert (OTHER in gallery.models.live().backbone.networks, gallery.models.is_held()) == (True, False)


def test_a_backbone_is_trained_after_its_estimate(bench, gallery, tmp_path):
    populate(gallery)
    page = bench("Tuning")
    field(page, "Backbone to start from").fill(str(small_timm_folder(tmp_path / "base")))
    page.keyboard.press("Enter")
    field(page, "Most epochs").fill("1")
    press(page, "Estimate the time")
    sees_soon(page, "will take up to about 1 min")
    assert not (gallery.folder / "backbones").exists()
    press(page, "Start training")
    sees_soon(page, "A backup does not hold it")
    expect(button(page, "Compare it with the live model")).to_be_visible()
    assert gallery.check().problems == []


def test_the_manuals_slider_and_plot_work_as_written(bench, gallery, monkeypatch):
    manual = (ROOT / "docs/pages.md").read_text("utf-8")
    example = {}
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], example)
    monkeypatch.setattr(layout, "add_settings", example["add_early_loss"])
    populate(gallery)
    run_now(gallery, Retrain(recipe=Recipe(steps=30)))
    page = bench("Models")
    with page.expect_response(lambda response: (response.request.post_data_json or {}).get("data") == [20]) as answered:
        page.get_by_label("number input for Steps shown").fill("20")
    assert len(answered.value.json()["data"][0]["data"]) == 20


def test_a_notice_appears_after_an_earlier_one_has_faded(bench):
    page = bench("Models")
    for _ in range(2):
        press(page, "Save")
        sees(page, "No setting was changed.")
        page.locator(".toast").evaluate("(toast) => toast.getAnimations().forEach((fading) => fading.finish())")
        expect(page.locator(".toast")).to_be_hidden()
