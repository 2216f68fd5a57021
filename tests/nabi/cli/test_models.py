import json

import numpy as np
import onnx
import pytest

from gallery.gallery import Gallery
from nabi.cli import main
from reid_core.vision import Vision
from tests.support.drawn import DrawnVision, photo
from tests.support.galleries import populate, write_folder
from tests.support.networks import tiny_network


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Drawn cats are found by their colours, and described by whichever real backbone is chosen."""
    monkeypatch.setattr(Vision, "find", DrawnVision.find)
    monkeypatch.setattr(Vision, "load", lambda vision, backbone: None)
    monkeypatch.setattr("trainer.jobs.priority.yield_the_processor", lambda: None)
    monkeypatch.chdir(tmp_path)

    def run(*words):
        with pytest.raises(SystemExit) as ended:
            main(list(words))
        assert not ended.value.code
        return capsys.readouterr().out

    return run


def test_an_exported_model_serves_another_group_through_import_train_and_identify(gallery, run, tmp_path, monkeypatch):
    populate(gallery, cats=1)
    with monkeypatch.context() as drawn:
        drawn.setattr("gallery.gallery.Vision", DrawnVision)
        assert "Licence: MIT" in run("export-model", "model")

    monkeypatch.setenv("NABI_DATA", "theirs")
    monkeypatch.setenv("NABI_BACKBONE", "model")
    write_folder(tmp_path / "cats", {f"Cat {number}": 10 * number for number in range(1, 9)}, shots=3)
    (tmp_path / "new.jpg").write_bytes(photo(30, shot=9))
    run("import", "cats")
    run("train", "--force", "--head", "whitening", "--backbone", "model/model.onnx:std=0.5")
    assert json.loads(run("identify", "new.jpg", "--json"))["candidates"][0]["name"] == "Cat 3"
    assert run("export-embeddings", "all.npz").startswith("24 embeddings of model 2")
    assert len(np.load("all.npz")["embedding"]) == 24


def test_a_moved_backbone_is_reported_and_can_be_chosen_at_its_new_path(run, tmp_path, monkeypatch):
    onnx.save(tiny_network(), tmp_path / "cats.onnx")
    monkeypatch.setenv("NABI_BACKBONE", "cats.onnx:mean=0.5:std=0.5")
    gallery = Gallery("data")
    populate(gallery)
    run("train", "--head", "whitening")
    (tmp_path / "cats.onnx").rename(tmp_path / "moved.onnx")
    (problem,) = gallery.check().problems
    assert "cats.onnx are missing" in str(problem)
    run("train", "--head", "whitening", "--backbone", "moved.onnx:mean=0.5:std=0.5")
    assert (gallery.models.live().backbone.name, gallery.check().problems) == ("moved.onnx", [])
