"""What the report's views hold, after the gallery has moved on."""

import gradio as gr
import pytest

from gallery.store.roles import OPERATOR
from nabi.locales import languages
from nabi.texts import Texts
from nabi.web.bench.report.shown import Shown
from nabi.web.bench.report.views import ReportViews
from tests.support.galleries import unpacked
from tests.support.mistakes import populate_with_twins
from trainer.retraining import evaluate
from trainer.runs import Runs


@pytest.fixture
def twins(gallery):
    return populate_with_twins(gallery)


def drawn(gallery, shown, detail=None, language="en"):
    """Each component's new value, by its element's id."""
    with gr.Blocks(analytics_enabled=False):
        views = ReportViews(Texts(language), gallery)
    updates = views.values(shown, detail)
    assert set(updates) <= set(views.outputs)
    return {
        block.elem_id: update.get("value") if isinstance(update, dict) else update for block, update in updates.items()
    }


@pytest.mark.parametrize("language", languages())
def test_names_stay_text_and_plots_name_their_columns_as_vega_can_read_them(gallery, twins, language):
    values = drawn(gallery, [Shown("<b>1</b>", evaluate(gallery))], language=language)
    markup = values["mistakes"] + values["map-legend"] + values["roc-legend"]
    assert "&lt;img src=x" in markup
    assert "<img src=x" not in markup
    assert "<b>1</b>" not in markup
    columns = "".join(column for plot in ("roc", "reliability", "map-after") for column in values[plot].columns)
    assert not set(columns) & set("'\".[]\\")


def test_a_merged_cat_links_to_its_survivor(gallery, twins):
    report = evaluate(gallery)
    gallery.curation.merge(*twins, OPERATOR)
    values = drawn(gallery, [Shown("1", report)])
    assert f'href="/#/cat?id={twins[1]}"' in values["mistakes"]
    assert f'id={twins[0]}"' not in values["mistakes"] + values["map-legend"]
    assert "These two have since been merged." in values["mistakes"]


def test_a_removed_photo_and_a_deleted_cat_leave_gaps(gallery, twins):
    report = evaluate(gallery)
    worst = report.confusions[0].worst
    gallery.labelling.remove([worst.sighting], OPERATOR)
    gallery.curation.delete(worst.answer.cat, OPERATOR)
    markup = drawn(gallery, [Shown("1", report)])["mistakes"]
    assert f"/picture/{worst.sighting}/" not in markup
    assert "Photo removed" in markup
    assert f"Deleted cat #{worst.answer.cat}" in markup


def test_a_report_of_the_first_release_shows_beside_a_new_one(gallery, twins, opened, tmp_path):
    old = Runs(opened(unpacked("format-1.zip", tmp_path / "old") / "data").folder).latest().result.report
    shown = [Shown("new", evaluate(gallery)), Shown("failed", None), Shown("old", old)]
    values = drawn(gallery, shown, detail="old")
    figures = {name: of_old for name, _, of_old in values["figures"]["data"]}
    assert (figures["Rank-1"], figures["TAR @ FAR 1%"]) == ("100.0% (100.0–100.0%)", "100.0% (0.0–100.0%)")
    assert set(values["roc"]["Line"]) == {"new", "old"}
    assert values["mistakes"].strip() == ""
