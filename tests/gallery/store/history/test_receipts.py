import sqlite3
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest

from gallery.store.roles import OPERATOR


def test_an_action_sent_many_times_at_once_and_after_a_restart_happens_once(gallery, opened):
    def add(gallery):
        return gallery.receipts.once(
            "id", OPERATOR, lambda: str(gallery.colonies.add(str(datetime.now()), OPERATOR).id)
        )

    with ThreadPoolExecutor(4) as pool:
        replies = set(pool.map(add, [gallery] * 8))
    assert (replies, len(gallery.colonies.all())) == ({add(opened())}, 1)


def test_work_that_fails_leaves_neither_its_changes_nor_a_receipt(gallery):
    def fail():
        gallery.colonies.add("Park", OPERATOR)
        raise sqlite3.OperationalError

    with pytest.raises(sqlite3.OperationalError):
        gallery.receipts.once("id", OPERATOR, fail)
    assert (gallery.colonies.all(), gallery.receipts.once("id", OPERATOR, lambda: "second try")) == ([], "second try")


def test_one_person_never_gets_anothers_reply(gallery, person):
    assert [gallery.receipts.once("id", person(name), name.upper) for name in ("a", "b")] == ["A", "B"]
