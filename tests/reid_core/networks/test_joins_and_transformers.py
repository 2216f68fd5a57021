"""Two backbones as one, and weights that transformers saved."""

from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
import torch
from huggingface_hub import snapshot_download
from safetensors.torch import load_file, save_file

from reid_core.errors import NabiError
from reid_core.images.box import WHOLE
from reid_core.matching.head import unit
from reid_core.networks.backbones import joined
from reid_core.networks.lookup import find_backbone
from reid_core.networks.torch_modules import build
from reid_core.vision import Vision
from tests.support.drawn import OTHER, TINY, DrawnVision, draw


def test_a_join_is_the_same_in_either_order_and_names_every_licence():
    both = find_backbone("standard + fast")
    assert (both, both.name) == (find_backbone("fast+standard+fast"), "fast+standard")
    assert joined([TINY, replace(OTHER, licence="CC-BY-NC-4.0")]).licence == "CC-BY-NC-4.0, MIT"


def test_a_join_gives_its_parts_features_side_by_side_and_exports_them():
    vision, both, image = DrawnVision(), joined([TINY, OTHER]), draw(10).crop((32, 64, 192, 224))
    features = vision.describe(both, image, WHOLE).astype(np.float32)
    parts = np.concatenate([vision.describe(part, image, WHOLE) for part in both.parts]).astype(np.float32)
    np.testing.assert_allclose(features, unit(parts), atol=1e-3)
    session = onnxruntime.InferenceSession(vision.as_onnx(both).SerializeToString())
    assert unit(session.run(None, {"pixels": both.preprocess(image, WHOLE)})[0][0]) @ features > 0.999


@pytest.fixture(scope="module")
def dinov2_small():
    return snapshot_download("facebook/dinov2-small", allow_patterns=["config.json", "model.safetensors"])


@pytest.mark.slow
def test_the_loader_gives_what_transformers_gives_and_int8_keeps_it(dinov2_small):
    from transformers import Dinov2Model

    backbone = find_backbone(f"avito={dinov2_small}")
    pixels = torch.from_numpy(backbone.preprocess(draw(10), WHOLE))
    with torch.no_grad():
        theirs = Dinov2Model.from_pretrained(dinov2_small)(pixels).pooler_output.numpy()
    np.testing.assert_allclose(build(backbone)(pixels).numpy(), theirs, atol=1e-3)
    assert Vision().describe(backbone, draw(10), WHOLE).astype(np.float32) @ unit(theirs[0]) > 0.95


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["missing", "left over"])
def test_weights_that_do_not_fit_exactly_are_refused(dinov2_small, tmp_path, fault):
    weights = load_file(f"{dinov2_small}/model.safetensors")
    if fault == "missing":
        del weights["encoder.layer.3.attention.attention.key.bias"]
    else:
        weights["projection.weight"] = torch.zeros(1)
    save_file(weights, tmp_path / "model.safetensors")
    with pytest.raises(NabiError, match="not those of DINOv2-S"):
        build(find_backbone(f"avito={tmp_path}"))
