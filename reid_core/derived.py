"""A file that can be made again is never a fault: if it is missing or cannot be read, it is made again."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from filelock import FileLock

T = TypeVar("T")


class Unusable(Exception):
    """What a loader raises for a derived file that is cut off or garbled."""


def load_or_make(load: Callable[[], T], make: Callable[[], None], lock: Path | None = None) -> T:
    """With a `lock`, only one process makes the file, and the others wait for it."""
    with suppress(FileNotFoundError, Unusable):
        return load()
    if lock is None:
        make()
        return load()
    lock.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(lock):
        return load_or_make(load, make)
