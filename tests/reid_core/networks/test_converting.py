import numpy as np
import timm
import torch

from reid_core.networks import engines
from reid_core.networks.backbones import FINDER
from reid_core.networks.onnx.converting import _prepare_block


def test_a_block_prepared_for_int8_gives_the_same_tokens_in_float():
    torch.manual_seed(0)
    block = timm.models.vision_transformer.Block(32, num_heads=2, qkv_bias=True, init_values=1.0)
    block.requires_grad_(False)
    block.ls1.gamma.normal_()
    block.ls2.gamma.normal_()
    tokens = torch.randn(1, 9, 32)
    before = block(tokens)
    _prepare_block(block)
    assert np.allclose(block(tokens), before, atol=1e-5)


def test_a_graph_cached_by_another_version_is_not_used(tmp_path, monkeypatch):
    loaded = []
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(engines, "_load_graph", lambda graph, lanes: loaded.append(graph))
    engines._run_in_int8(FINDER)
    monkeypatch.setattr(engines, "GRAPH_VERSION", engines.GRAPH_VERSION + 1)
    engines._run_in_int8(FINDER)
    assert loaded[0] != loaded[1]
