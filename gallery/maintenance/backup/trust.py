"""When a file in the backup is taken to be intact, and need not be written again."""

import random
from collections.abc import Iterable, Sequence
from pathlib import Path

from gallery.maintenance.backup.snapshots import BackupFolder

SPOT_CHECKS = 200


class TrustedFiles:
    """A file is trusted from when it was written, read back intact or assumed, until it is seen to be gone.

    A file that is not trusted is read back when it is asked about, so a first snapshot mends what is damaged.
    Whether a trusted file is gone is looked at every time for a part, because another process may have thinned it
    away. Photos and heads are too many for that, so each snapshot looks at a random sample of them.
    """

    def __init__(self, folder: BackupFolder) -> None:
        self.folder = folder
        self._trusted: set[Path] = set()

    def holds(self, path: Path) -> bool:
        if self.folder.is_part(path):
            self._forget_if_gone(path)
        if path not in self._trusted and self.folder.intact(path):
            self._trusted.add(path)
        return path in self._trusted

    def write(self, path: Path, content: bytes) -> None:
        self.folder.put(path, content)
        self._trusted.add(path)

    def assume(self, paths: Iterable[Path]) -> None:
        """Trust those of the files that are there, without reading them."""
        self._trusted.update(path for path in paths if path.is_file())

    def spot_check(self, paths: Sequence[Path]) -> None:
        for path in random.sample(paths, min(SPOT_CHECKS, len(paths))):
            self._forget_if_gone(path)

    def delete(self, path: Path) -> None:
        path.unlink(missing_ok=True)
        self._trusted.discard(path)

    def forget_all(self) -> None:
        self._trusted.clear()

    def _forget_if_gone(self, path: Path) -> None:
        if not path.exists():
            self._trusted.discard(path)
