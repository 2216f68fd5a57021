from dataclasses import replace

import numpy as np
import pytest
import timm
from PIL import Image, ImageEnhance, ImageFilter
from safetensors.torch import save_file
from skimage import data
from timm.models._hub import save_for_hf

from reid_core.errors import NabiError
from reid_core.images.box import WHOLE, Box
from reid_core.images.decoding import decode
from reid_core.images.quality import assess
from reid_core.matching.head import unit
from reid_core.matching.starter import starter_of
from reid_core.networks.backbones import FINDER, REGISTRY
from reid_core.networks.lookup import find_backbone
from reid_core.networks.torch_modules import MiewId, run_in_torch
from reid_core.vision import Vision

CAT = Image.fromarray(data.chelsea())


@pytest.fixture(scope="module")
def vision():
    return Vision()


def check_contract(vision, backbone, size):
    first, again, other = (vision.describe(backbone, CAT, box) for box in (WHOLE, WHOLE, Box(0, 0, 0.3, 0.3)))
    assert first.shape == (size,)
    assert np.linalg.norm(first.astype(float)) == pytest.approx(1, abs=0.01)
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "size"), [("standard", 2304), ("fast", 1152), ("efficientnetv2", 1280)])
def test_a_downloaded_backbone_keeps_the_contract(vision, name, size):
    check_contract(vision, find_backbone(name), size)


@pytest.mark.parametrize(
    ("name", "architecture", "size"),
    [
        pytest.param("megadescriptor-l", "swin_large_patch4_window12_384", 1536, marks=pytest.mark.slow),
        pytest.param("megadescriptor-t", "swin_tiny_patch4_window7_224", 768, marks=pytest.mark.slow),
        ("", "test_resnet", 96),
    ],
)
def test_a_backbone_loads_from_a_folder(vision, tmp_path, name, architecture, size):
    save_for_hf(timm.create_model(architecture), tmp_path, safe_serialization=True)
    backbone = find_backbone(f"{name}={tmp_path}" if name else str(tmp_path))
    check_contract(vision, backbone, size)
    assert starter_of(backbone) is None
    (tmp_path / "model.safetensors").unlink()


@pytest.mark.slow
def test_miewid_loads_from_its_own_layout_without_remote_code(vision, tmp_path):
    weights = MiewId().state_dict()
    assert {"backbone.conv_stem.weight", "backbone.global_pool.p", "bn.running_mean"} <= set(weights)
    save_file(weights, tmp_path / "model.safetensors")
    features = vision.describe(find_backbone(f"miewid={tmp_path}"), CAT, WHOLE)
    assert features.shape == (2152,)
    assert np.isfinite(features).all()


@pytest.mark.slow
def test_any_timm_name_is_pinned_and_works(vision):
    backbone = find_backbone("resnet18.a1_in1k")
    assert len(backbone.revision) == 40
    check_contract(vision, backbone, 512)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["standard", "fast"])
def test_int8_features_can_be_compared_with_those_from_torch(vision, name):
    backbone = REGISTRY[name]
    exact = unit(run_in_torch(backbone)(backbone.preprocess(CAT, WHOLE))[0])
    assert exact @ vision.describe(backbone, CAT, WHOLE) > 0.985


def test_the_fingerprint_follows_weights_and_preprocessing_but_not_the_name():
    standard = REGISTRY["standard"]
    assert replace(standard, name="renamed").fingerprint == standard.fingerprint
    changed = [replace(standard, size=294), replace(standard, revision="0"), replace(standard, mean=(0, 0, 0))]
    assert len({backbone.fingerprint for backbone in [*changed, *REGISTRY.values(), FINDER]}) == 4 + len(REGISTRY)


def test_a_failed_download_says_what_to_do(monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with pytest.raises(NabiError, match=r"could not be loaded.*copy ~/\.cache/huggingface"):
        Vision().load(REGISTRY["fast"])


def test_an_unknown_backbone_is_refused():
    with pytest.raises(NabiError, match="not one of"):
        find_backbone("nonsense")


@pytest.mark.slow
def test_the_finder_tells_a_cat_from_other_public_pictures(vision):
    assert len(vision.find(CAT)) == 1
    assert [vision.find(Image.fromarray(other())) for other in (data.coffee, data.astronaut, data.rocket)] == [[]] * 3


@pytest.mark.slow
def test_the_finder_finds_real_cats_and_leaves_other_things(vision, photos):
    def share_found(pattern, every):
        return np.mean([bool(vision.find(decode(p.read_bytes()).image)) for p in sorted(photos.glob(pattern))[::every]])

    assert min(share_found("street/*/*", 5), share_found("pets/*/*", 8), share_found("phone/*", 1)) >= 0.97
    assert share_found("no_cat/*", 2) <= 0.1


@pytest.mark.slow
def test_two_real_cats_apart_get_two_boxes(vision, photos):
    both = Image.new("RGB", (1200, 800), "grey")
    for place, name in enumerate(("02.jpg", "05.jpg")):
        both.paste(decode((photos / "phone" / name).read_bytes()).image.resize((600, 800)), (600 * place, 0))
    assert sorted(box.left > 0.5 for box in vision.find(both)) == [False, True]


def test_dark_blurred_and_small_photos_are_told_apart():
    flawed = [
        CAT,
        ImageEnhance.Brightness(CAT).enhance(0.15),
        CAT.filter(ImageFilter.GaussianBlur(6)),
        CAT.resize((90, 60)),
    ]
    assert [assess(image, WHOLE).flaw for image in flawed] == [None, "dark", "blurred", "small"]
