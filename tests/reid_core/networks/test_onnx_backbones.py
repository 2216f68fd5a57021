import json
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnx
import pytest
import timm
from timm.models._hub import save_for_hf

from benchmarks.driving import ROOT
from reid_core.errors import NabiError
from reid_core.images.box import WHOLE
from reid_core.matching.head import unit
from reid_core.networks.backbones import IMAGENET_MEAN, REGISTRY, is_superseded
from reid_core.networks.lookup import find_backbone
from reid_core.vision import Vision
from tests.support.drawn import draw
from tests.support.networks import network, tiny_network

HALVES = ":size=8:mean=0.5:std=0.5"
MEANS = "means = GlobalAveragePool (x)"
CHANNELS = MEANS + " y = Flatten (means)"
TOKENS = "shape = Constant <value_ints = [0, 3, -1]> () rows = Reshape (x, shape) t = Transpose <perm=[0,2,1]> (rows)"


@pytest.fixture
def saved(tmp_path):
    def save(model, **options):
        onnx.save(model, tmp_path / "cats.onnx", **options)
        return str(tmp_path / "cats.onnx")

    return save


# However it is written, each of these gives the mean of each channel.
@pytest.mark.parametrize(
    ("model", "batch"),
    [
        pytest.param(network("(float[N,3,8,8] x) => (float[N,3] y)", CHANNELS), 1, id="free batch"),
        pytest.param(network("(float[1,3,8,8] x) => (float[1,3] y)", CHANNELS), 1, id="batch of one"),
        pytest.param(network("(float[2,3,8,8] x) => (float[2,3] y)", CHANNELS), 2, id="batch of two"),
        pytest.param(network("(float[N,3,H,W] x) => (float[N,3] y)", CHANNELS, opset=9), 1, id="old, any size"),
        pytest.param(network("(float16[N,3,8,8] x) => (float16[N,3] y)", CHANNELS), 1, id="fp16"),
        pytest.param(network("(float[N,3,8,8] x) => (float[N,3,1,1] means)", MEANS), 1, id="pooled map"),
        pytest.param(network("(float[N,3,8,8] x) => (float[N,3,8,8] y)", "y = Identity (x)"), 1, id="map"),
        pytest.param(network("(float[N,8,8,3] x) => (float[N,8,8,3] y)", "y = Identity (x)"), 1, id="channels last"),
        pytest.param(network("(float[N,3,8,8] x) => (float[N,64,3] t)", TOKENS), 1, id="tokens"),
        pytest.param(
            network("(float[N,3,8,8] x) => (float[N,3,8,8] n, float[N,3] y)", "n = Neg (x) " + CHANNELS),
            1,
            id="a map and a vector",
        ),
        pytest.param(
            network(
                "(float[N,3,8,8] x) => (float[1,3] y)",
                MEANS + " shape = Constant <value_ints = [1, 3]> () y = Reshape (means, shape)",
            ),
            1,
            id="falsely free batch",
        ),
    ],
)
def test_any_form_of_embedder_gives_its_features_for_any_batch(saved, model, batch):
    backbone, vision = find_backbone(saved(model) + HALVES), Vision()
    pixels = np.concatenate([backbone.preprocess(draw(coat), WHOLE) for coat in (1, 2, 3)])
    expected = unit(pixels.mean((2, 3)))
    assert np.allclose(vision.describe_batch(backbone, pixels), expected, atol=0.01)
    assert np.allclose(vision.describe(backbone, draw(1), WHOLE), expected[0], atol=0.01)
    assert vision.batch_size(backbone) == batch


@pytest.mark.parametrize(
    ("signature", "steps", "refusal"),
    [
        ("(float[N,3,9,9] x) => (float[N,3] y)", CHANNELS, "9 × 9 pixels, not 8 × 8"),
        ("(float[N,1,8,8] x) => (float[N,1] y)", CHANNELS, "RGB pictures"),
        ("(uint8[N,3,8,8] x) => (uint8[N,3,8,8] y)", "y = Identity (x)", "as floats, but it takes uint8"),
        ("(float[N,3,8,8] x, float[N] z) => (float[N,3] y)", CHANNELS, "one batch"),
        ("(float[N,3,8,8] x) => (int64[N,1,8,8] y)", "y = ArgMax <axis = 1> (x)", "no embedder"),
        ("(float[N,3,8,8] x) => (float[N,8,3,8] y)", "y = Transpose <perm = [0,2,1,3]> (x)", "no vector, tokens"),
        ("(float[N,3,8,8] x) => (float[N,3,8,8] y)", "y = Log (x)", "no steady numbers"),
        ("(float[N,3,8,8] x) => (float[N,3,8,8] y)", "y = RandomNormalLike (x)", "no steady numbers"),
        ("(float[N,3,8,8] x) => (float[N,3] y)", "y = Unheard (x)", "no ONNX model that Nabi can run"),
        (
            "(float[N,3,H,W] x) => (float[N,D] y)",
            "shape = Constant <value_ints = [-1, 300]> () y = Reshape (x, shape)",
            "fails on a picture of 8 × 8",
        ),
    ],
)
def test_a_network_that_cannot_serve_is_refused_with_the_cause(saved, signature, steps, refusal):
    with pytest.raises(NabiError, match=refusal):
        find_backbone(saved(network(signature, steps)) + HALVES)


@pytest.mark.parametrize("content", [b"", b"not a model", tiny_network().SerializeToString()[:100]])
def test_a_file_that_is_missing_or_no_model_is_refused(tmp_path, content):
    with pytest.raises(NabiError, match="There is no file"):
        find_backbone(f"{tmp_path}/cats.onnx{HALVES}")
    (tmp_path / "cats.onnx").write_bytes(content)
    with pytest.raises(NabiError, match=r"cats\.onnx is no ONNX model"):
        find_backbone(f"{tmp_path}/cats.onnx{HALVES}")


@pytest.mark.parametrize(
    ("options", "wrong"),
    [
        ("", "mean, std"),
        (":mean=0.5:std=0", "std"),
        (":mean=1/2:std=1", "mean"),
        (":mean=nan:std=1", "mean"),
        (":mean=0:std=1:size=big", "size"),
        (":mean=0:std=1:sise=16", "sise"),
    ],
)
def test_a_missing_or_wrong_option_is_named(saved, options, wrong):
    with pytest.raises(NabiError, match=f"Missing or wrong for cats.onnx: {wrong}\\."):
        find_backbone(saved(tiny_network()) + options)


def test_a_json_file_beside_it_says_what_the_options_do_not(saved, tmp_path):
    file = saved(tiny_network())
    typed = find_backbone(f"{file}:size=16:mean=0.485/0.456/0.406:std=0.5:licence=MIT")
    (tmp_path / "cats.json").write_text(json.dumps({"mean": IMAGENET_MEAN, "std": 0.25, "licence": "MIT"}))
    assert find_backbone(f"{file}:std=0.5") == typed
    assert find_backbone(file).fingerprint != typed.fingerprint
    (tmp_path / "cats.json").write_text("{")
    with pytest.raises(NabiError, match=r"cats\.json"):
        find_backbone(file)


def test_one_of_two_vectors_must_be_chosen_and_their_features_never_mix(saved):
    file = saved(network("(float[N,3,8,8] x) => (float[N,3] y, float[N,3] logits)", CHANNELS + " logits = Neg (y)"))
    with pytest.raises(NabiError, match="one of y, logits"):
        find_backbone(file + HALVES)
    first, second = (find_backbone(f"{file}{HALVES}:output={output}") for output in ("y", "logits"))
    assert first.fingerprint != second.fingerprint
    assert np.array_equal(Vision().describe(first, draw(1), WHOLE), -Vision().describe(second, draw(1), WHOLE))


def test_a_changed_or_missing_file_is_refused(saved, tmp_path):
    backbone = find_backbone(saved(tiny_network(8)) + HALVES)
    assert find_backbone(saved(tiny_network(8, batch=1)) + HALVES).fingerprint != backbone.fingerprint
    with pytest.raises(NabiError, match="no longer those that were chosen"):
        Vision().describe(backbone, draw(1), WHOLE)
    (tmp_path / "cats.onnx").unlink()
    with pytest.raises(NabiError, match=r"cats\.onnx are missing"):
        Vision().describe(backbone, draw(1), WHOLE)


def test_weights_that_lie_beside_the_file_are_pinned_too(saved, tmp_path):
    model = network("(float[N,3,8,8] x) => (float[N,5] z)", CHANNELS + " z = MatMul (y, weights)")
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.ones((3, 5), np.float32), "weights"))
    backbone = find_backbone(saved(model, save_as_external_data=True, location="cats.data", size_threshold=0) + HALVES)
    assert Vision().describe(backbone, draw(1), WHOLE).shape == (5,)
    (tmp_path / "cats.data").write_bytes(bytes(60))
    with pytest.raises(NabiError, match="no longer those that were chosen"):
        Vision().describe(backbone, draw(1), WHOLE)


def test_changed_weights_in_a_timm_folder_are_refused_too(tmp_path):
    save_for_hf(timm.create_model("test_resnet"), tmp_path, safe_serialization=True)
    backbone = find_backbone(str(tmp_path))
    save_for_hf(timm.create_model("test_resnet"), tmp_path, safe_serialization=True)
    with pytest.raises(NabiError, match="no longer those that were chosen"):
        Vision().describe(backbone, draw(1), WHOLE)


def test_stored_features_keep_their_fingerprints():
    with_every_patch = replace(REGISTRY["standard"], size=224, patches=None)
    assert [one.fingerprint for one in (REGISTRY["standard"], with_every_patch, REGISTRY["fast"])] == [
        "4a4c2fd0755992c1",
        "61bbd64a3ff40acd",
        "00db212d37060598",
    ]
    assert is_superseded(with_every_patch)


def test_an_onnx_backbone_needs_no_torch_and_turns_telemetry_off_before_the_runtime_loads(saved):
    script = """
import os, sys
def watch(event, details):
    if event == "import" and details[0] == "onnxruntime":
        print(os.environ["ORT_DISABLE_TELEMETRY"])
sys.addaudithook(watch)
sys.modules["torch"] = None
from reid_core.networks.lookup import find_backbone
from reid_core.networks.engines import load_engine
load_engine(find_backbone(sys.argv[1]))
"""
    command = [sys.executable, "-c", script, saved(tiny_network(8)) + HALVES]
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "0"}
    assert subprocess.check_output(command, cwd=ROOT, env=environment, text=True).split() == ["1"]
