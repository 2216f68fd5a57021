from dataclasses import replace

import numpy as np
import pytest

from benchmarks.speed.generated import store
from reid_core.errors import NabiError
from reid_core.matching.head import unit
from reid_core.matching.verdict import Rule
from tests.support.drawn import photo
from tests.support.galleries import populate
from trainer.dataset import load_dataset
from trainer.evaluation.own_splits import apply_split, split_by_cats
from trainer.execution import run_experiment
from trainer.experiment import Experiment
from trainer.exports.model_files import export_embeddings
from trainer.exports.paper_table import protocol
from trainer.recipe import WHITENING, Recipe
from trainer.report import calibrated
from trainer.runs import Runs
from trainer.split_tables import read_split
from trainer.study import Study


@pytest.fixture
def table(gallery, tmp_path):
    """Writes lines under a header, beside the original files of eight cats with three photos each."""
    populate(gallery)
    for cat in range(1, 9):
        for shot in range(3):
            (tmp_path / f"{cat}-{shot}.jpg").write_bytes(photo(10 * cat, shot=shot))

    def write(lines, header="file,split"):
        (tmp_path / "split.csv").write_text("\n".join([header, *lines]), "utf-8")
        return tmp_path / "split.csv"

    return write


TRAIN = [f"{cat}-{shot}.jpg,train" for cat in range(1, 5) for shot in range(3)]
TESTED = [f"{cat}-{shot}.jpg,{part}" for cat in range(5, 9) for shot, part in enumerate(("Gallery", "query"))]


def test_queries_are_ranked_among_the_splits_gallery_alone(gallery, tmp_path):
    chance = np.random.default_rng(0)
    cats = np.repeat(np.arange(12), 5)
    features = unit(chance.normal(size=(12, 48))[cats] + chance.normal(0, 2.5, (60, 48)))
    ids = store(gallery, features, [f"Cat {cat}" for cat in cats], list(map(str, range(60))))
    parts = np.where(cats < 4, "train", np.tile(["gallery", "gallery", "query", "query", ""], 12))
    lines = [f"photos/{one.photo}.jpg;{part}" for one, part in zip(gallery.sightings.get(ids), parts, strict=True)]
    (tmp_path / "split.csv").write_text("\n".join(["My split", "File;Set", *lines]))
    split = read_split(gallery, tmp_path / "split.csv", originals=False)
    assert (split.train, split.gallery, split.query, split.remarks) == (20, 16, 16, ())

    plan = Experiment(Recipe(steps=5), heads=["none", "projection"], split=split)
    plain, trained = run_experiment(gallery, plan).result.rows
    stored = load_dataset(gallery).features.astype(np.float32)
    best_first = np.argsort(-stored[parts == "query"] @ stored[parts == "gallery"].T)
    is_right = cats[parts == "gallery"][best_first] == cats[parts == "query"][:, None]
    precision = (is_right * is_right.cumsum(1) / np.arange(1, 17)).sum(1) / 2
    assert 0 < plain.report.rank1.value == pytest.approx(is_right[:, 0].mean(), abs=1e-4)
    assert 1 > plain.report.mean_average_precision.value == pytest.approx(precision.mean(), abs=1e-4)
    assert [query.sighting for query in Runs(gallery.folder).scores(trained)] == np.array(ids)[
        parts == "query"
    ].tolist()
    assert trained.steps == 5


def test_with_a_validation_part_the_queries_choose_nothing(gallery):
    chance = np.random.default_rng(0)
    cats = np.repeat(np.arange(30), 4)
    features = unit(chance.normal(size=(30, 48))[cats] + chance.normal(0, 2, (120, 48)))
    store(gallery, features, [f"Cat {cat}" for cat in cats], list(map(str, range(120))))
    split = split_by_cats(gallery, 10)
    assert (split.train, split.validation, split.gallery, split.query, split.remarks) == (60, 20, 20, 20, ())
    data, folds = apply_split(load_dataset(gallery), split, Runs(gallery.folder))
    recipe = Recipe(steps=25, start="random")

    def choices_and_ranks(features):
        study = Study(replace(data, features=features), folds)
        judge = calibrated(study, recipe, Rule()).calibration
        return (study.outcome(recipe).steps, study.gain(recipe, WHITENING), judge), study.outcome(recipe).ranks.tolist()

    spoilt = data.features.copy()
    spoilt[folds[0].held_out] = spoilt[chance.permutation(folds[0].held_out)]
    (chosen, ranks), (chosen_again, other_ranks) = map(choices_and_ranks, (data.features, spoilt))
    assert (chosen == chosen_again, ranks == other_ranks, chosen[1].cats) == (True, False, 5)


def test_cats_that_were_photographed_in_one_sitting_can_be_split_only_by_photo(gallery):
    cats = np.repeat(np.arange(6), 4)
    features = unit(np.random.default_rng(0).normal(size=(24, 48)))
    store(gallery, features, [f"Cat {cat}" for cat in cats], list(map(str, cats)))
    with pytest.raises(NabiError, match="split by photo"):
        split_by_cats(gallery, 2)
    run = run_experiment(gallery, Experiment(heads=["none"], split=split_by_cats(gallery, 2, by_photo=True)))
    assert (run.row(1).report.queries, "same sitting" in protocol(run)) == (4, True)


def test_photos_are_found_by_their_original_files_only_where_that_is_allowed(gallery, table):
    split = read_split(gallery, table(TRAIN + TESTED))
    assert (split.train, split.gallery, split.query, split.remarks) == (12, 4, 4, ())
    with pytest.raises(NabiError, match=r"Line 2 .* does not have: 1-0\.jpg"):
        read_split(gallery, table(TRAIN + TESTED), originals=False)


def test_a_split_with_nothing_to_train_on_still_measures_heads_that_need_none(gallery, table):
    plan = Experiment(Recipe(steps=5), heads=["none", "projection"], split=read_split(gallery, table(TESTED)))
    result = run_experiment(gallery, plan).result
    assert [row.recipe.name for row in result.rows] == ["none"]
    assert "takes two named cats" in str(result.failures[0].reason)


def test_a_cat_on_both_sides_and_a_query_with_no_gallery_photo_are_remarked_on(gallery, table):
    split = read_split(gallery, table([*TRAIN[:-1], *TESTED, "4-2.jpg,query", "5-2.jpg,train"]))
    assert [str(remark).split(".")[0] for remark in split.remarks] == [
        "Cats both in train and in gallery or query: 2",
        "Queries whose cat has no other visit in the gallery: 1",
    ]


def test_a_visit_on_both_sides_is_remarked_on(gallery, tmp_path):
    features = unit(np.random.default_rng(0).normal(size=(5, 48)))
    ids = store(gallery, features, ["A", "A", "A", "A", "B"], ["1", "1", "1", "2", "3"])
    parts = ["train", "gallery", "query", "gallery", "gallery"]
    lines = [f"{one.photo}.jpg,{part}" for one, part in zip(gallery.sightings.get(ids), parts, strict=True)]
    (tmp_path / "split.csv").write_text("\n".join(["file,split", *lines]))
    assert [str(remark).split(".")[0] for remark in read_split(gallery, tmp_path / "split.csv").remarks[1:]] == [
        "Visits both in train and in gallery or query: 1",
        "Visits both in gallery and in query: 1",
    ]


@pytest.mark.parametrize(
    ("lines", "header", "cause"),
    [
        ([*TESTED, "5-0.jpg,query"], "file,split", "Lines 2 and 10 of the split name the same photo"),
        ([*TESTED, "9-0.jpg,query"], "file,split", "Line 10 .* does not have"),
        ([*TESTED, "5-2.jpg,test"], "file,split", "Line 10 .* “test”"),
        (TESTED, "file,fold", "needs the columns"),
        (TRAIN, "file,split", "two cats in its gallery"),
    ],
)
def test_a_faulty_split_is_refused_with_its_cause(gallery, table, lines, header, cause):
    with pytest.raises(NabiError, match=cause):
        read_split(gallery, table(lines, header))


def test_the_embeddings_download_names_photos_as_a_split_reads_them(gallery, table, tmp_path):
    export_embeddings(gallery, tmp_path / "all.npz")
    stored = np.load(tmp_path / "all.npz")
    columns = zip(stored["photo"], stored["box"], stored["cat"], ["train", "gallery", "query"] * 8, strict=True)
    split = read_split(gallery, table([";".join(cells) for cells in columns], "photo;box;cat;split"), originals=False)
    assert (split.train, split.gallery, split.query) == (8, 8, 8)
