"""An action happens once. Its sender gives it an id, and a repeat of that id gets the first reply."""

import threading
from collections.abc import Callable
from contextlib import nullcontext
from datetime import UTC, datetime, timedelta
from weakref import WeakValueDictionary

from gallery.store.record import Record, now
from gallery.store.roles import Person

KEPT = timedelta(days=90)  # a phone that lost its signal can come back weeks later


class Receipts:
    def __init__(self, record: Record) -> None:
        self.record = record
        self._running: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._finding_lock = threading.Lock()

    def once(self, action_id: str, by: Person, work: Callable[[], str], *, slow: bool = False) -> str:
        """Do the work and keep its reply, or return the reply that was kept. A refusal is not kept.

        The work and its receipt are one transaction. `slow` work would hold up every other writer, so it runs
        outside one, and must itself be harmless to repeat after a crash.
        """
        key = (action_id, by.id or 0)
        with self._lock_of(action_id), nullcontext() if slow else self.record.transaction():
            reply = self.record.value("SELECT reply FROM receipts WHERE action_id = ? AND person_id = ?", *key)
            if reply is None:
                reply = work()
                with self.record.transaction():
                    self.record.run("DELETE FROM receipts WHERE at < ?", (datetime.now(UTC) - KEPT).isoformat())
                    self.record.run("INSERT INTO receipts VALUES (?, ?, ?, ?)", *key, now(), reply)
            return reply

    def _lock_of(self, action_id: str) -> threading.Lock:
        """A repeat that arrives while the first is still running waits for it."""
        with self._finding_lock:
            return self._running.setdefault(action_id, threading.Lock())
