"""The JSON files beside the record. They cannot be made again, so a damaged one is set aside, and work goes on."""

import logging
import secrets
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import TypeAdapter, ValidationError

from gallery.store.files import content_or_nothing, sha256

T = TypeVar("T")
SET_ASIDE = ".damaged"
RUNS_FOLDER = "runs"
REGISTRY = TypeAdapter(dict[str, dict[str, dict[str, object]]])  # TinyDB's tables, each with its documents by id


@dataclass(frozen=True)
class SideFile(Generic[T]):
    path: Path
    shape: TypeAdapter[T]

    def read(self) -> T | None:
        """None if there is none, or if it was damaged."""
        try:
            return self.shape.validate_json(self.path.read_bytes())
        except FileNotFoundError:
            return None
        except ValidationError:
            self._set_aside()
            return None

    def is_damaged(self) -> bool:
        try:
            self.shape.validate_json(content_or_nothing(self.path))
        except ValidationError:
            return self.path.exists()
        return False

    def copies_set_aside(self) -> list[Path]:
        return sorted(self.path.parent.glob(f"{self.path.name}.*{SET_ASIDE}"))

    def _set_aside(self) -> None:
        with suppress(FileNotFoundError):  # another reader was quicker
            logging.getLogger(__name__).warning("%s is damaged, and was set aside.", set_aside(self.path))


def set_aside(path: Path) -> Path:
    return path.rename(path.with_name(f"{path.name}.{secrets.token_hex(4)}{SET_ASIDE}"))


def run_registry(data_folder: Path) -> SideFile[dict[str, dict[str, dict[str, object]]]]:
    return SideFile(data_folder / RUNS_FOLDER / "runs.json", REGISTRY)


def label_files(data_folder: Path) -> list[Path]:
    """The labels that each run used, and the splits, rows and scores of experiments."""
    return sorted(data_folder.glob(f"{RUNS_FOLDER}/*.json.gz"))


def checksum_in_name(label_file: Path) -> str:
    return label_file.name.split(".")[0]


def is_intact(label_file: Path) -> bool:
    return sha256(content_or_nothing(label_file)) == checksum_in_name(label_file)
