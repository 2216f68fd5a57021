"""Results that took long to work out, kept for the next start. Any of them may be lost at no cost but time."""

import shutil
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from gallery.store.files import replacing

KEPT_FOLDER = "kept"


class Kept:
    """Named arrays in one file. A `key` says what they were worked out from."""

    def __init__(self, folder: Path, name: str) -> None:
        self.path = folder / KEPT_FOLDER / f"{name}.npz"

    def load(self, key: str) -> dict[str, np.ndarray] | None:
        """None if the file is missing, damaged, or from another key."""
        with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile), np.load(self.path) as file:
            if file["key"] == key:
                return dict(file)
        return None

    def save(self, key: str, **arrays: np.ndarray) -> None:
        """A disk that is full or read-only must not stop an answer."""
        with suppress(OSError), replacing(self.path, sync=False) as file:
            np.savez(file, allow_pickle=False, key=key, **arrays)


def forget_kept(folder: Path) -> None:
    shutil.rmtree(folder / KEPT_FOLDER, ignore_errors=True)
