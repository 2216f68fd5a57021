"""Recognition on real photos, by the scorer's protocol. Each set is tried with a starter that never saw it."""

import hashlib

import pytest

from benchmarks.fit_starters import fit_starter
from benchmarks.photo_sets.galleries import SETS
from benchmarks.photo_sets.scoring import FOLDS, figures_of, write_fold
from gallery.batch_identify import read_questions
from gallery.gallery import Gallery
from nabi.answers import answer_json
from reid_core.matching.starter import starter_of
from reid_core.networks.backbones import DEFAULT, REGISTRY
from reid_core.vision import Vision
from tests.support.importing import run
from trainer.dataset import load_dataset
from trainer.execution import run_now

pytestmark = pytest.mark.slow

BACKBONE = REGISTRY[DEFAULT]
# Percentages, photo by photo. Each leaves room for a few answers to change, as they do on another processor.
FLOORS = {
    "campus": {"top1": 78, "top5": 94, "right_match": 9, "stranger_called_unknown": 1},
    "street": {"top1": 52, "top5": 80, "right_match": 2},
}
CEILINGS = {
    "campus": {"stranger_matched": 7, "wrong_match": 4, "known_called_unknown": 6, "calibration_error": 16},
    "street": {"stranger_matched": 2, "wrong_match": 2, "known_called_unknown": 4, "calibration_error": 14},
}


class RememberingVision(Vision):
    """The real networks, run once for each picture, however many galleries it enters."""

    def __init__(self):
        super().__init__()
        self.outputs = {}

    def _run(self, backbone, image, box):
        key = (backbone.fingerprint, hashlib.sha1(image.tobytes()).digest(), box)
        if key not in self.outputs:
            self.outputs[key] = super()._run(backbone, image, box)
        return self.outputs[key]


@pytest.fixture(scope="module")
def vision():
    return RememberingVision()


@pytest.fixture(scope="module")
def datasets(photos, vision, tmp_path_factory):
    return {
        name: load_dataset(imported(photos / name / "photos.csv", tmp_path_factory.mktemp(name), vision))
        for name in SETS
    }


def imported(table, folder, vision):
    gallery = Gallery(folder, vision, BACKBONE)
    assert not run(gallery, table).skipped
    return gallery


def answers_in(fold, folder, vision):
    gallery = imported(fold.gallery, folder, vision)
    assert run_now(gallery).status == "done"
    replies = gallery.identify_files(read_questions([str(fold.questions["photo"])]))
    return [fold.marked({"files": reply.files, **answer_json(reply.answer)}) for reply in replies]


@pytest.mark.parametrize("name", FLOORS)
def test_real_cats_are_recognised_and_strangers_are_not(name, photos, datasets, vision, tmp_path_factory, monkeypatch):
    starters = tmp_path_factory.mktemp("without")
    fit_starter([data for other, data in datasets.items() if other != name]).save(starters, BACKBONE)
    monkeypatch.setenv("NABI_STARTERS", str(starters))
    assert len(starter_of(BACKBONE).experience.references) == sum(
        data.cat_count for other, data in datasets.items() if other != name
    )

    answers = []
    for number in range(FOLDS):
        work = tmp_path_factory.mktemp("fold")
        answers += answers_in(write_fold(photos / name, number, 0, work), work / "data", vision)

    figures = figures_of(answers)
    for figure, floor in FLOORS[name].items():
        assert figures[figure] >= floor, figures
    for figure, ceiling in CEILINGS[name].items():
        assert figures[figure] <= ceiling, figures


def test_the_shipped_judge_is_the_one_that_the_script_fits(datasets):
    shipped, fitted = starter_of(BACKBONE).judge, fit_starter(list(datasets.values())).judge
    assert fitted.weights == pytest.approx(shipped.weights, rel=0.1, abs=0.2)
    assert fitted.low_cosine == pytest.approx(shipped.low_cosine, abs=0.02)
    assert fitted.typical_cosine == pytest.approx(shipped.typical_cosine, abs=0.04)
    assert (fitted.middle, fitted.level) == pytest.approx((shipped.middle, shipped.level), abs=0.5)
    assert fitted.slope == pytest.approx(shipped.slope, abs=0.2)
    assert fitted.match == pytest.approx(shipped.match, abs=0.03)
