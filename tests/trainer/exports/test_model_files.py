import errno
import json
import re
import subprocess
import sys
import zipfile

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
import timm
import torch
from safetensors.torch import save_file
from timm.models._hub import save_for_hf

from benchmarks.driving import ROOT
from gallery.gallery import Gallery
from gallery.store.files import sha256
from gallery.store.roles import OPERATOR, Role
from reid_core.errors import NabiError
from reid_core.images.box import Box
from reid_core.images.decoding import decode
from reid_core.matching.head import Head
from reid_core.matching.judge import Calibration
from reid_core.networks.lookup import find_backbone
from reid_core.networks.torch_modules import MiewId
from tests.support.drawn import OTHER, TINY, TINY_FEATURES, draw, photo, turned
from tests.support.galleries import enrol, populate, send
from tests.support.networks import tiny_network
from trainer.exports.model_files import export_embeddings, export_model

BOX = Box(0.05, 0.2, 0.45, 0.75)
BAR_NABI = "import sys; sys.modules.update(dict.fromkeys(['nabi', 'trainer', 'gallery', 'reid_core', 'torch']))\n"


def documented(heading):
    section = (ROOT / "docs/models.md").read_text("utf-8").split(f"## {heading}\n")[1]
    return re.search(r"```python\n(.*?)```", section, re.DOTALL)[1]


def by_the_loader(folder, files, box):
    """The documented text, run beside the folder `model` in a process that cannot import Nabi."""
    calls = f"print(json.dumps([embed(file, {tuple(vars(box).values())}).tolist() for file in sys.argv[1:]]))"
    command = [sys.executable, "-c", BAR_NABI + documented("Take a model away") + calls, *map(str, files)]
    return np.array(json.loads(subprocess.check_output(command, cwd=folder)))


def by_nabi(gallery, images, box=BOX):
    model = gallery.models.live()
    features = [gallery.vision.describe(model.backbone, image, box) for image in images]
    return gallery.models.head_of(model)(np.array(features))


def by_the_file(exported, backbone, images):
    pixels = np.concatenate([backbone.preprocess(image, BOX) for image in images])
    return onnxruntime.InferenceSession(exported.onnx_file).run(["embedding"], {"pixels": pixels})[0]


def random_head(width, *, tuned):
    chance = np.random.default_rng(0)
    return Head(chance.normal(size=(width, 20)), chance.normal(size=20) / 4, chance.random(20) if tuned else None)


def put_live(gallery, head, kind):
    model_id = gallery.models.add(gallery.models.live().backbone, head, {"head": kind}, Calibration())
    gallery.models.activate(model_id, OPERATOR)


@pytest.mark.parametrize(
    ("kind", "head"),
    [
        ("none", Head()),
        ("starter", Head()),
        ("whitening", random_head(TINY_FEATURES, tuned=False)),
        ("projection", random_head(TINY_FEATURES, tuned=True)),
    ],
)
def test_the_documented_loader_gives_nabis_embeddings_without_nabi(gallery, tmp_path, kind, head):
    put_live(gallery, head, kind)
    export_model(gallery, tmp_path / "model")
    files = [tmp_path / "upright.jpg", tmp_path / "turned.jpg"]
    files[0].write_bytes(photo(1))
    files[1].write_bytes(turned(draw(2), 6))
    expected = by_nabi(gallery, [decode(file.read_bytes()).image for file in files])
    assert np.allclose(by_the_loader(tmp_path, files, BOX), expected, atol=1e-3)
    assert len(list(filter(None, documented("Take a model away").splitlines()))) <= 10


@pytest.mark.slow
def test_the_documented_loader_gives_the_default_backbones_embeddings_of_real_cats(photos, tmp_path):
    gallery = Gallery(tmp_path / "data")
    exported = export_model(gallery, tmp_path / "model")
    files = sorted(photos.glob("street/*/*"))[::120]
    images = [decode(file.read_bytes()).image for file in files]
    expected = by_nabi(gallery, images)
    assert np.allclose(by_the_loader(tmp_path, files, BOX), expected, atol=1e-3)
    assert np.allclose(by_the_file(exported, gallery.models.live().backbone, images), expected, atol=1e-3)


def saved_timm(folder):
    save_for_hf(timm.create_model("test_resnet"), folder, safe_serialization=True)
    return str(folder)


def saved_miewid(folder):
    network = MiewId()
    # With random weights, its many residual blocks would magnify a rounding error until it is all that is left.
    for block in network.modules():
        if getattr(block, "has_skip", False):
            block.conv_pwl.weight.data *= 0.01
    save_file(network.state_dict(), folder / "model.safetensors")
    return f"miewid={folder}"


def saved_onnx(folder):
    network = tiny_network(batch=2)
    network.doc_string = network.graph.node[0].doc_string = f"made in {folder}"
    network.graph.node[0].metadata_props.add(key="stack_trace", value=str(folder))
    onnx.save(network, folder / "private.onnx")
    return f"{folder}/private.onnx:mean=0.5:std=0.5"


@pytest.mark.parametrize("saved", [saved_timm, pytest.param(saved_miewid, marks=pytest.mark.slow), saved_onnx])
def test_each_kind_of_backbone_is_exported_for_any_batch_and_with_no_path(tmp_path, saved):
    torch.manual_seed(0)
    (tmp_path / "private").mkdir()
    backbone = find_backbone(saved(tmp_path / "private"))
    gallery = Gallery(tmp_path / "data", first_backbone=backbone)
    images = [draw(coat) for coat in (1, 2, 3)]
    put_live(gallery, random_head(by_nabi(gallery, images[:1]).shape[1], tuned=True), "projection")
    exported = export_model(gallery, tmp_path / "model")
    expected = by_nabi(gallery, images)
    assert np.allclose(by_the_file(exported, backbone, images), expected, atol=2e-3)
    assert not np.allclose(expected[0], expected[1], atol=2e-3)
    onnx.checker.check_model(exported.onnx_file)
    assert sorted(path.name for path in (tmp_path / "model").iterdir()) == ["model.json", "model.onnx"]
    written = exported.onnx_file.read_bytes() + exported.json_file.read_bytes()
    assert not any(text.encode() in written for text in ("private", str(tmp_path), str(ROOT), "site-packages"))


def test_exporting_a_torch_backbone_keeps_torch_out_of_the_process(tmp_path):
    Gallery(tmp_path / "data", first_backbone=find_backbone(saved_timm(tmp_path / "weights")))
    script = "import sys; sys.modules['torch'] = None; from nabi.cli import main; main()"
    words = ["export-model", tmp_path / "model", "--data", tmp_path / "data"]
    printed = subprocess.check_output([sys.executable, "-c", script, *words], cwd=ROOT, text=True)
    assert printed.startswith("Model 1 written")
    assert (tmp_path / "model/model.onnx").exists()


def test_both_files_tell_the_preprocessing_calibration_and_licence_and_name_no_cat(gallery, tmp_path):
    enrol(gallery, "Marmalade", 1, colony="Riverside")
    exported = export_model(gallery, tmp_path / "model")
    facts = json.loads(exported.json_file.read_text())
    assert facts.pop("sha256") == sha256(exported.onnx_file.read_bytes())
    assert json.loads(onnx.load(exported.onnx_file).metadata_props[0].value) == facts
    assert (facts["size"], facts["mean"], facts["dimensions"], facts["licence"]) == (16, [*TINY.mean], 48, "MIT")
    assert facts["calibration"]["judge"]["low_cosine"] == 0.6
    assert len(facts["calibration"]["signals"]) == len(facts["calibration"]["judge"]["weights"])
    assert not re.search(b"Marmalade|Riverside", exported.onnx_file.read_bytes() + exported.json_file.read_bytes())


def test_a_full_disk_leaves_the_earlier_export_whole(gallery, tmp_path, monkeypatch):
    export_model(gallery, tmp_path / "model")
    before = {path: path.read_bytes() for path in (tmp_path / "model").iterdir()}
    put_live(gallery, Head(), "none")

    def fail(descriptor):
        raise OSError(errno.ENOSPC, "full")

    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(OSError, match="full"):
        export_model(gallery, tmp_path / "model")
    assert {path: path.read_bytes() for path in (tmp_path / "model").iterdir()} == before


def test_an_export_is_a_backbone_elsewhere_and_is_then_never_overwritten(gallery, tmp_path):
    put_live(gallery, random_head(TINY_FEATURES, tuned=True), "projection")
    export_model(gallery, tmp_path / "model")
    other = Gallery(tmp_path / "other", first_backbone=find_backbone(str(tmp_path / "model")))
    assert other.models.live().backbone.licence == "MIT"
    assert np.allclose(by_nabi(other, [draw(1)]), by_nabi(gallery, [draw(1)]), atol=1e-3)
    again = export_model(other, tmp_path / "again")
    assert np.allclose(by_the_file(again, TINY, [draw(1)]), by_nabi(gallery, [draw(1)]), atol=1e-3)
    with pytest.raises(NabiError, match="is the backbone of"):
        export_model(other, tmp_path / "model")


def test_an_exported_file_describes_itself_and_refuses_anothers_description(gallery, tmp_path):
    first = export_model(gallery, tmp_path / "first")
    put_live(gallery, Head(), "none")
    second = export_model(gallery, tmp_path / "second")
    first.json_file.replace(second.json_file)
    assert find_backbone(str(first.onnx_file)).mean == TINY.mean
    with pytest.raises(NabiError, match="describes another file"):
        find_backbone(str(tmp_path / "second"))


def test_a_wrong_folder_model_or_role_is_refused(gallery, tmp_path, person):
    (tmp_path / "file").touch()
    with pytest.raises(NabiError, match="cannot hold"):
        export_model(gallery, tmp_path / "file")
    populate(gallery, cats=1)
    curator = person("Kim", Role.CURATOR)
    for export in (export_model, export_embeddings):
        with pytest.raises(NabiError, match="no model 9"):
            export(gallery, tmp_path / "out", 9)
        with pytest.raises(NabiError):
            export(gallery, tmp_path / "out", by=curator)
    assert not (tmp_path / "out").exists()


def test_embeddings_load_as_documented_and_name_photos_as_an_export_does(gallery, tmp_path, monkeypatch):
    enrol(gallery, "=치즈", 1, colony="Park")
    send(gallery, photo(2))
    put_live(gallery, random_head(TINY_FEATURES, tuned=True), "projection")
    assert export_embeddings(gallery, tmp_path / "embeddings.npz").sightings == 3
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(documented("Embeddings"), names)
    table = names["table"]
    assert (list(table.cat), list(table.colony)) == (["=치즈", "=치즈", ""], ["Park", "Park", ""])
    gallery.export(tmp_path / "all.zip")
    with zipfile.ZipFile(tmp_path / "all.zip") as archive:
        listed = pd.read_csv(archive.open("sightings.csv"))
        assert (list(table.photo), list(table.box)) == (list(listed.file), list(listed.box))
        for row in table.itertuples():
            again = by_nabi(gallery, [decode(archive.read(row.photo)).image], Box.parse(row.box))[0]
            assert again @ row.embedding > 0.999


def test_sightings_that_a_model_never_described_are_counted(gallery, tmp_path):
    populate(gallery, cats=1)
    model_id = gallery.models.add(OTHER, Head(), {}, Calibration())
    with pytest.raises(NabiError, match="No photo has an embedding"):
        export_embeddings(gallery, tmp_path / "out.npz", model_id)
    first = gallery.sightings.all()[0]
    gallery.features.ensure(first.photo, first.box, OTHER)
    done = export_embeddings(gallery, tmp_path / "out.npz", model_id)
    assert (done.sightings, done.left_out) == (1, 2)
