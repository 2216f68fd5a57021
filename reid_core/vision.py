"""Everything that needs a network: finding cats, and describing one."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from reid_core.images.box import Box
from reid_core.matching.head import unit
from reid_core.networks.backbones import FINDER, Backbone
from reid_core.networks.engines import Engine, load_as_onnx, load_engine
from reid_core.networks.finder import Finder

if TYPE_CHECKING:
    from onnx import ModelProto


def _as_stored(outputs: np.ndarray) -> np.ndarray:
    return unit(outputs).astype(np.float16)


def side_by_side(parts: Sequence[np.ndarray]) -> np.ndarray:
    """A joined backbone's features, from those of its parts as they are stored. Each part weighs the same."""
    return _as_stored(np.concatenate(parts).astype(np.float32))


class Vision:
    """Loads networks when first needed, and runs one at a time, since each uses every core.

    With two `lanes`, two run at once on half of the cores each. That gets more photos done, but each one later.
    """

    def __init__(self, lanes: int = 1) -> None:
        self._lanes = lanes
        self._engines: dict[str, Engine] = {}
        self._together: set[str] = set()
        self._running = 0
        self._waited_for: set[int] = set()  # the ids of the threads that a person is waiting for
        self._change = threading.Condition()

    @cached_property
    def _finder(self) -> Finder:
        return Finder.load()

    def load(self, backbone: Backbone) -> None:
        with self._turn():
            self._engine(FINDER)
            for part in self._wanting(backbone):
                self._engine(part)

    def find(self, image: Image.Image) -> list[Box]:
        return self._finder.find(lambda part: self._run(FINDER, image, part))

    def describe(self, backbone: Backbone, image: Image.Image, box: Box) -> np.ndarray:
        """The features of what is in the box: (D,), of length 1, rounded as they will be stored."""
        parts = [_as_stored(self._run(part, image, box)) for part in self._wanting(backbone)]
        return side_by_side(parts) if backbone.parts else parts[0]

    def batch_size(self, backbone: Backbone) -> int:
        """How many crops `describe_batch` takes at once."""
        with self._turn():
            return self._engine(backbone).batch_size

    def describe_batch(self, backbone: Backbone, pixels: np.ndarray) -> np.ndarray:
        """As `describe`, from preprocessed crops (N, 3, size, size) to (N, D)."""
        return _as_stored(self._run_batch(backbone, pixels))

    def as_onnx(self, backbone: Backbone) -> "ModelProto":
        """The network behind `describe`, for use outside Nabi."""
        if backbone.parts:
            from reid_core.networks.onnx.graphs import joined_model

            return joined_model(backbone, [self._as_onnx(part) for part in backbone.parts])
        return self._as_onnx(backbone)

    def _as_onnx(self, backbone: Backbone) -> "ModelProto":
        return load_as_onnx(backbone)

    def _wanting(self, backbone: Backbone) -> tuple[Backbone, ...]:
        """Its networks, which from now on stay in memory together."""
        self._together = {part.fingerprint for part in backbone.networks}
        return backbone.networks

    def _run(self, backbone: Backbone, image: Image.Image, box: Box) -> np.ndarray:
        return self._run_batch(backbone, backbone.preprocess(image, box))[0]

    def _run_batch(self, backbone: Backbone, pixels: np.ndarray) -> np.ndarray:
        with self._turn():
            return self._engine(backbone)(pixels)

    @contextmanager
    def foreground(self) -> Iterator[None]:
        """A person is waiting for this thread, so an import pauses between two photos."""
        with self._change:
            self._waited_for.add(threading.get_ident())
        try:
            yield
        finally:
            with self._change:
                self._waited_for.discard(threading.get_ident())
                self._change.notify_all()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Wait until a lane is free, and no thread in the foreground comes before this one."""
        with self._change:
            self._change.wait_for(self._is_my_turn)
            self._running += 1
        try:
            yield
        finally:
            with self._change:
                self._running -= 1
                self._change.notify_all()

    def _is_my_turn(self) -> bool:
        if self._running >= self._lanes:
            return False
        return not self._waited_for or threading.get_ident() in self._waited_for

    def _engine(self, backbone: Backbone) -> Engine:
        if backbone.fingerprint not in self._engines:
            if backbone != FINDER:  # keep only one backbone in memory beside the finder
                kept = {FINDER.fingerprint, *(self._together if backbone.fingerprint in self._together else ())}
                self._engines = {key: engine for key, engine in self._engines.items() if key in kept}
            self._engines[backbone.fingerprint] = load_engine(backbone, self._lanes)
        return self._engines[backbone.fingerprint]
