"""Raw uploads still hold their GPS tags, so each is deleted as soon as it has been read."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from gallery.gallery import Gallery
from gallery.store.error_messages import explain
from gallery.store.roles import Person
from gallery.transfer.importing import ImportReport
from gallery.transfer.sources import Source
from reid_core.errors import NabiError


@dataclass(frozen=True)
class Uploads:
    folder: Path

    def paths(self, given: Iterable[str]) -> list[Path]:
        """A browser says where Gradio put its files. Refuse a path outside this folder, or it could name any file."""
        paths = [Path(text).resolve() for text in given]
        if not paths or not all(path.is_relative_to(self.folder) and path.is_file() for path in paths):
            raise NabiError("The upload did not arrive; send it again.")
        return paths

    @contextmanager
    def taken(self, given: Iterable[str]) -> Iterator[list[Path]]:
        """The files, which are deleted when the block ends."""
        paths = self.paths(given)
        try:
            yield paths
        finally:
            delete(paths)

    def sweep(self, older_than_seconds: float) -> None:
        """Delete uploads that no call ever came for."""
        for path in sorted(self.folder.rglob("*"), reverse=True):  # files come before their folder
            with suppress(OSError):  # a file may have gone meanwhile, and a folder may still hold a fresh one
                if time.time() - path.stat().st_mtime < older_than_seconds:
                    continue
                if path.is_dir():
                    path.rmdir()
                else:
                    path.unlink()


def delete(paths: Iterable[Path]) -> None:
    for path in paths:
        path.unlink(missing_ok=True)


class BackgroundImport(threading.Thread):
    """An import that goes on after its tab is closed."""

    def __init__(self, gallery: Gallery, source: AbstractContextManager[Source], files: list[Path], by: Person) -> None:
        super().__init__(daemon=True)
        self.gallery = gallery
        self.source = source
        self.files = files
        self.by = by
        self.done = 0
        self.total = len(files)
        self.report: ImportReport | None = None
        self.error: NabiError | None = None

    def run(self) -> None:
        try:
            with self.source as rows:
                self.report = self.gallery.import_from(rows, self.by, self._progress)
        except Exception as error:
            self.error = explain(error)
        finally:
            delete(self.files)

    def _progress(self, done: int, total: int) -> None:
        self.done, self.total = done, total
