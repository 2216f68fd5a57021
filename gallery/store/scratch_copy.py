"""A throwaway copy of a record, for questions that must not write to a data folder or migrate it."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from gallery.store import ownership
from gallery.store.record import RECORD_FILE, WAIT_SECONDS, has_gallery


@contextmanager
def scratch_copy(folder: Path) -> Iterator[Path]:
    """A folder with the record and no photos. It is empty if `folder` holds no gallery."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        if has_gallery(folder):
            _copy(folder.resolve() / RECORD_FILE, Path(scratch) / RECORD_FILE)
        else:
            ownership.refuse_if_orphaned(folder)
        yield Path(scratch)


def _copy(record: Path, to: Path) -> None:
    # With no log beside it, nobody has the record open, and a reader that is not told so would make a log.
    mode = "mode=ro" if Path(f"{record}-wal").exists() else "immutable=1"
    original = sqlite3.connect(f"{record.as_uri()}?{mode}", uri=True, timeout=WAIT_SECONDS)
    with closing(original), closing(sqlite3.connect(to)) as copy:
        original.backup(copy)
