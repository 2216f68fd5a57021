"""From what an admin typed to a backbone whose weights are pinned.

timm and the hub's client are imported inside the functions that need them: timm brings torch, which takes seconds
and half a gigabyte, and a server on the default backbone needs neither.
"""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from reid_core.errors import NabiError
from reid_core.networks.backbones import JOIN, NO_LICENCE, REGISTRY, Backbone, downloading, joined
from reid_core.networks.onnx.lookup import find_onnx, names_onnx
from reid_core.networks.pins import digest_of_folder
from reid_core.networks.tuned import notes_in

HUB_PREFIX = "hf-hub:"


def find_backbone(choice: str) -> Backbone:
    """A registry name, a timm name, a folder that timm saved, or NAME=FOLDER for a registry backbone's own weights.

    Or an ONNX file with its size and normalisation, or a folder that `nabi export-model` wrote. A+B joins two.
    """
    if parts := parts_of_join(choice):
        return joined(map(find_backbone, parts))
    name, _, folder = choice.strip().partition("=")
    is_listed = name in REGISTRY
    if (folder or not is_listed) and (notes := notes_in(path := Path(folder if is_listed else choice))):
        return _pinned_to_folder(notes.backbone_in(path), path)
    if name in REGISTRY and folder:
        return _pinned_to_folder(REGISTRY[name], Path(folder))
    if name in REGISTRY:
        return _pinned_to_hub(REGISTRY[name])
    if names_onnx(choice.strip()):
        return find_onnx(choice.strip())
    if Path(choice).is_dir():
        return _pinned_to_folder(_timm_folder(Path(choice)), Path(choice))
    if name.startswith(HUB_PREFIX):
        return _pinned_to_hub(_timm_repo(choice.strip()))
    return _pinned_to_hub(_timm_name(choice.strip()))


def parts_of_join(choice: str) -> list[str]:
    """Empty for a single backbone, whose path or licence may hold a plus sign too."""
    parts = [part.strip() for part in choice.split(JOIN)]
    paths = [choice, choice.partition("=")[2], choice.partition(".onnx")[0] + ".onnx"]
    is_one_path = any(JOIN in path and os.path.exists(path) for path in paths)  # noqa: PTH110 (Path.exists may raise)
    return parts if len(parts) > 1 and all(parts) and not is_one_path else []


def _pinned_to_hub(backbone: Backbone) -> Backbone:
    if backbone.revision:
        return backbone
    from huggingface_hub import hf_hub_download

    with downloading(backbone.repo):
        config = Path(hf_hub_download(backbone.repo, "config.json"))
    # The hub's cache keeps each file in a folder that is named after its commit.
    return replace(backbone, revision=config.parent.name)


def _pinned_to_folder(backbone: Backbone, folder: Path) -> Backbone:
    digest = digest_of_folder(folder)
    if digest is None:
        raise NabiError("{folder} holds no model.safetensors.", folder=folder)
    return replace(backbone, revision=digest, folder=str(folder.resolve()))


def _timm_folder(folder: Path) -> Backbone:
    from timm.models._hub import load_model_config_from_path

    with downloading(str(folder)):
        config = load_model_config_from_path(folder)[0]
    return _from_timm_config(folder.name, "", config)


def _timm_repo(choice: str) -> Backbone:
    from timm.models import load_model_config_from_hf

    repo = choice.removeprefix(HUB_PREFIX)
    with downloading(repo):
        config = load_model_config_from_hf(repo)[0]
    return _from_timm_config(choice, repo, config)


def _timm_name(name: str) -> Backbone:
    import timm

    if name not in timm.list_pretrained() and name not in timm.list_models(pretrained=True, include_tags=False):
        raise NabiError("“{choice}” is not one of Nabi's backbones, a timm name or a folder.", choice=name)
    config = vars(timm.get_pretrained_cfg(name))
    return _from_timm_config(name, config["hf_hub_id"], config)


def _from_timm_config(name: str, repo: str, config: dict[str, Any]) -> Backbone:
    from timm.models import PretrainedCfg

    defaults = PretrainedCfg()
    return Backbone(
        name=name,
        repo=repo,
        revision=None,
        size=config.get("input_size", defaults.input_size)[-1],
        licence=config.get("license") or NO_LICENCE,
        mean=tuple(config.get("mean", defaults.mean)),
        std=tuple(config.get("std", defaults.std)),
    )
