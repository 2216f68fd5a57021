"""What the report's views hold, after the gallery has moved on and for runs of earlier releases."""

from dataclasses import asdict

import gradio as gr
import pytest
from pydantic import TypeAdapter

from gallery.store.roles import OPERATOR
from nabi.web.bench.report.shown import Shown
from nabi.web.bench.report.views import ReportViews
from nabi.web.texts import LANGUAGES, Texts
from tests.support.mistakes import populate_with_twins
from trainer.evaluation.results import Report
from trainer.retraining import evaluate

ADDED_SINCE_FIRST_RELEASE = ("true_accepts", "confusions", "false_matches", "reliability")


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


@pytest.mark.parametrize("language", LANGUAGES)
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


def test_a_report_of_the_first_release_shows_beside_a_new_one(gallery, twins):
    report = evaluate(gallery)
    stored = {name: value for name, value in asdict(report).items() if name not in ADDED_SINCE_FIRST_RELEASE}
    stored["rank1"] = {"value": 0.5, "low": 0.25, "high": 0.75}
    stored["tar_at_far"] = {"0.001": 0.125, "0.01": 0.25}
    stored["map_before"] = stored["map_after"] = [{"x": 0, "y": 1, "cat": twins[0]}]
    old = TypeAdapter(Report).validate_python(stored)

    values = drawn(gallery, [Shown("new", report), Shown("failed", None), Shown("old", old)], detail="old")
    figures = {name: of_old for name, _, of_old in values["figures"]["data"]}
    assert (figures["Rank-1"], figures["TAR @ FAR 1%"]) == ("50.0% (25.0–75.0%)", "25.0%")
    assert set(values["roc"]["Line"]) == {"new", "old"}
    assert "kept no mistakes" in values["mistakes"]
