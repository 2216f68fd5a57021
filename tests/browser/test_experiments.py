"""Experiments on the bench."""

import csv

import onnx
import pytest
from playwright.sync_api import expect

from tests.support.bench import field, open_tab, pick, roll_back, sees_soon, unfold_section
from tests.support.drawn import TINY
from tests.support.galleries import populate
from tests.support.networks import tiny_network
from tests.support.pages import press, sees
from trainer.runs import Runs

pytestmark = pytest.mark.slow


@pytest.fixture
def second_backbone(tmp_path):
    """An ONNX file, which the run's own process can load as well as the server."""
    onnx.save(tiny_network(32), tmp_path / "second.onnx")
    return f"{tmp_path}/second.onnx:size=32:mean=0.5:std=0.25"


def type_into_list(page, label, text):
    field(page, label).fill(text)
    page.keyboard.press("Enter")
    field(page, label).blur()


def saved(page, name):
    with page.expect_download() as download:
        press(page, name)
    return download.value.path().read_text("utf-8-sig")


def test_comparing_two_losses_on_two_backbones_then_putting_a_row_live_and_rolling_back(
    bench, gallery, second_backbone
):
    populate(gallery)
    runs, before = Runs(gallery.folder), gallery.models.all()
    page = bench("Experiments", width=1280)
    field(page, "arcface").check()
    type_into_list(page, "Backbones to try", second_backbone)
    unfold_section(page, "More options")
    # Drawn cats are so easy that, with the usual margins, every loss is 0 from the first step.
    field(page, "Triplet margin").fill("4")
    field(page, "ArcFace margin (rad)").fill("1.5")
    field(page, "Most steps").fill("20")
    page.keyboard.press("Enter")
    seeds = field(page, "Seed")
    seeds.press("Enter")
    press(page, "Run the experiment")
    sees(page, "You can close this tab")

    seeds.click()
    page.keyboard.type(", 1")
    sees_soon(page, "Rows: 4.")
    page.keyboard.type("2")
    page.keyboard.press("Enter")
    expect(seeds).to_be_focused()
    expect(seeds).to_have_value("0, 12")
    expect(field(page, "Most steps")).to_have_value("20")
    expect(field(page, "arcface")).to_be_checked()

    tried = [("triplet", "tiny"), ("arcface", "tiny"), ("triplet", "second"), ("arcface", "second")]
    for place, (loss, backbone) in enumerate(tried):
        expect(page.locator(f"#rows [data-row='{place}'][data-col='1']")).to_contain_text(loss)
        expect(page.locator(f"#rows [data-row='{place}'][data-col='2']")).to_contain_text(backbone)
    last = page.locator("#rows [data-row='0'][data-col='9']").bounding_box()
    assert last["x"] + last["width"] <= 1280
    table = list(csv.DictReader(saved(page, "Save as CSV").splitlines()))
    assert [(line["loss"], line["backbone"].removesuffix(".onnx")) for line in table] == tried
    assert len({tuple(row.curves.loss) for row in runs.get(1).result.rows}) == 4
    assert saved(page, "Save as LaTeX").count("arcface") == 2
    assert {line["row"] for line in csv.DictReader(saved(page, "Save per-query scores").splitlines())} == set("1234")
    assert (gallery.models.all(), len(runs.all())) == (before, 1)

    press(page, "See the report")
    for number in ("1.1", "1.2", "1.3", "1.4"):
        expect(page.locator("#loss-legend")).to_contain_text(number)

    open_tab(page, "Experiments")
    pick(page, "Row to put live", "1.4")
    press(page, "See what would change")
    sees(page, "The backbone changes from tiny to second")
    assert len(runs.all()) == 1
    press(page, "Put this row live")
    sees_soon(page, "Run 2: Model 2 is live.")
    live = gallery.models.live()
    assert (live.recipe["loss"], live.backbone.size) == ("arcface", 32)

    roll_back(page, 1)
    press(page, "Switch the backbone")
    sees(page, "Model 1 is live.")
    assert gallery.models.live().backbone == TINY


def test_comparing_backbones_shows_licence_and_speed_and_recommends_one(bench, gallery, second_backbone):
    populate(gallery)
    page = bench("Backbones", width=1280)
    type_into_list(page, "Backbones to compare", f"{second_backbone}:licence=BSD")
    type_into_list(page, "Backbones to compare", "<b>absent</b>.onnx")
    press(page, "Compare")
    sees_soon(page, "Nothing clearly beat model 1")
    sees(page, "<b>absent</b>.onnx")
    for text in ("tiny · MIT", "BSD", "ms a photo"):
        expect(page.locator("#backbone-rows")).to_contain_text(text)
    assert gallery.models.live().id == 1


def test_an_uploaded_split_is_checked_at_once_and_then_used(bench, gallery):
    populate(gallery)
    lines, asked = ["file,split"], set()
    for sighting in gallery.sightings.all():
        part = "train" if sighting.cat_id <= 4 else "gallery" if sighting.cat_id in asked else "query"
        asked.add(sighting.cat_id)
        lines.append(f"{sighting.photo}.jpg,{part}")
    page = bench("Experiments")
    unfold_section(page, "Your own split")

    def upload(text):
        with page.expect_file_chooser() as chooser:
            press(page, "Upload a split")
        chooser.value.set_files({"name": "분할.csv", "mimeType": "text/csv", "buffer": text.encode()})

    upload("\n".join(lines).replace("query", "later"))
    sees(page, "write train, validation, gallery or query")
    upload("\n".join(lines))
    sees(page, "and 4 query photos")
    field(page, "whitening").check()
    field(page, "projection").uncheck()
    press(page, "Run the experiment")
    sees_soon(page, "Rows: 1.")
    run = Runs(gallery.folder).get(1)
    assert (run.experiment.split.name, run.result.rows[0].report.rank1.queries) == ("분할.csv", 4)

    pick(page, "Experiment shown", "Run 1")
    press(page, "Run the experiment")
    sees_soon(page, "Run 2: The live model is untouched.")
