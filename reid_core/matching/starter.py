"""Starters: what Nabi knows of cats before a gallery's first photo, fitted by benchmarks/fit_starters.py."""

import hashlib
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter
from safetensors import safe_open
from safetensors.numpy import save_file

from reid_core.matching.head import Head
from reid_core.matching.judge import Calibration, Judge
from reid_core.networks.backbones import Backbone

SHIPPED = Path(__file__).parents[1] / "starters"
NO_STARTER = "none"  # in place of an edition
NO_REFERENCES = np.empty((0, 0), np.float32)
JUDGE = TypeAdapter(Judge)


@dataclass(frozen=True)
class Experience:
    """Other galleries' cats, in one backbone's features (D)."""

    centre: np.ndarray  # (D)
    emphasis: np.ndarray  # (D): each feature is multiplied by this first
    spread: np.ndarray  # (K, D): its Gram matrix is one photo's worth of the scatter that whitening shrinks
    references: np.ndarray  # (R, D): one photo's features for each of R cats


@dataclass(frozen=True)
class Starter:
    experience: Experience
    head: Head  # the whitening that the experience gives alone
    judge: Judge  # for that head, and cautious enough for any of those galleries
    edition: str = ""  # changes whenever the file does

    def save(self, folder: Path, backbone: Backbone) -> None:
        arrays = vars(self.experience) | {"weight": self.head.weight, "bias": self.head.bias}
        halved = {name: np.ascontiguousarray(array, np.float16) for name, array in arrays.items()}
        notes = {"revision": str(backbone.revision), "judge": JUDGE.dump_json(self.judge).decode()}
        folder.mkdir(parents=True, exist_ok=True)
        save_file(halved, _path(folder, backbone), notes)


def starter_of(backbone: Backbone) -> Starter | None:
    """$NABI_STARTERS names a folder to look in first. A starter serves its network at any size of input."""
    folders = [Path(folder) for folder in (os.environ.get("NABI_STARTERS"), SHIPPED) if folder]
    files = [path for folder in folders if (path := _path(folder, backbone)).is_file()]
    return _load(files[0], backbone.revision) if files else None


def edition_of(starter: Starter | None) -> str:
    return starter.edition if starter else NO_STARTER


def first_calibration(starter: Starter | None) -> Calibration:
    """For a whitening that no held-out cat has been asked about. With no starter there is no judge yet."""
    return Calibration(starter.judge if starter else None, edition_of(starter))


def references_of(starter: Starter | None, head: Head) -> np.ndarray:
    """The reference cats as a head sees them."""
    return head(starter.experience.references) if starter else NO_REFERENCES


def _path(folder: Path, backbone: Backbone) -> Path:
    return folder / f"{backbone.name}.safetensors"


@cache
def _load(path: Path, revision: str | None) -> Starter | None:
    """None if it was fitted on other weights."""
    with safe_open(path, "numpy") as file:
        notes = file.metadata()
        if notes["revision"] != revision:
            return None
        arrays = {name: file.get_tensor(name).astype(np.float32) for name in file.keys()}  # noqa: SIM118
    head = Head(arrays.pop("weight"), arrays.pop("bias"))
    edition = hashlib.sha256(path.read_bytes()).hexdigest()[:16]
    return Starter(Experience(**arrays), head, JUDGE.validate_json(notes["judge"]), edition)
