"""features.sqlite. Features never change and can be computed again, so they stay out of the record."""

import logging
import sqlite3
from contextlib import closing
from pathlib import Path

from gallery.store.error_messages import is_damage
from gallery.store.files import JOURNALS, write_whole
from reid_core.derived import Unusable, load_or_make
from reid_core.errors import NabiError

FEATURES_FILE = "features.sqlite"
SCHEMA = """
PRAGMA page_size = 16384; -- a vector would leave a quarter of a smaller page empty
CREATE TABLE features (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    photo TEXT NOT NULL, box TEXT NOT NULL, fingerprint TEXT NOT NULL, vector BLOB NOT NULL,
    UNIQUE (photo, box, fingerprint)
)"""


class FeaturesDiscarded(NabiError):
    def __init__(self) -> None:
        super().__init__("The stored features were damaged, and are being computed again; try again.")


class FeatureFile:
    def __init__(self, folder: Path, wait_seconds: float) -> None:
        self.path = folder / FEATURES_FILE
        self.wait_seconds = wait_seconds

    def identity(self) -> int | None:
        """Changes when the file is deleted or replaced, by any process."""
        try:
            return self.path.stat().st_ino
        except FileNotFoundError:
            return None

    def attach_to(self, connection: sqlite3.Connection) -> int:
        """Returns the identity of the file that it attached."""
        try:
            return self._attach_to(connection)
        except (FileNotFoundError, sqlite3.DatabaseError):
            self.mend()
            return self._attach_to(connection)

    def _attach_to(self, connection: sqlite3.Connection) -> int:
        identity = self.path.stat().st_ino
        connection.execute("ATTACH ? AS store", [str(self.path)])
        return identity

    def mend(self) -> None:
        """Put an empty file in the place of one that is missing or damaged."""
        load_or_make(self._verify, self._start_afresh, self.path.with_suffix(".lock"))

    def _verify(self) -> None:
        if not self.path.stat().st_size:
            raise Unusable
        try:
            with closing(sqlite3.connect(self.path, timeout=self.wait_seconds)) as features:
                has_table = features.execute("PRAGMA table_info(features)").fetchall()
                is_sound = has_table and features.execute("PRAGMA quick_check(1)").fetchall() == [("ok",)]
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            is_sound = False
        if not is_sound:
            raise Unusable

    def _start_afresh(self) -> None:
        if self.path.exists():
            logging.getLogger(__name__).warning("%s is damaged, so the features will be computed again.", self.path)
        for ending in JOURNALS:
            Path(f"{self.path}{ending}").unlink(missing_ok=True)
        with closing(sqlite3.connect(":memory:")) as empty:
            empty.executescript(SCHEMA)
            write_whole(self.path, empty.serialize())
        with closing(sqlite3.connect(self.path, timeout=self.wait_seconds)) as features:
            features.execute("PRAGMA journal_mode = WAL")
