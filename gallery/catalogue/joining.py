"""The group link, and the requests to join that come through it.

A browser that asks holds a token which opens nothing. Approving its request makes that token a sign-in.
"""

import secrets
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from gallery.catalogue.people import GROUP_LINK, People, new_token, token_hash
from gallery.store.names import tidy_name
from gallery.store.record import LISTED, Record, listed, now
from gallery.store.roles import Permission, Person
from reid_core.errors import NabiError

MOST_WAITING = 50
REQUEST_DAYS = 14


@dataclass(frozen=True)
class JoinRequest:
    id: int
    name: str
    asked_at: str
    declined: bool


class Joining:
    def __init__(self, record: Record, people: People) -> None:
        self.record = record
        self.people = people

    def link(self, by: Person) -> str | None:
        """The link's token. It signs nobody in, so it is stored as it is, and the poster can be printed again."""
        by.require(Permission.MANAGE_PEOPLE)
        return self.record.setting(GROUP_LINK)

    def new_link(self, by: Person) -> str:
        """It ends the one before. Those who have asked already keep waiting."""
        by.require(Permission.MANAGE_PEOPLE)
        link = new_token()
        self.record.set_setting(GROUP_LINK, link)
        return link

    def close_link(self, by: Person) -> None:
        by.require(Permission.MANAGE_PEOPLE)
        self.record.set_setting(GROUP_LINK, None)

    def require_open(self, link: str) -> None:
        present = self.record.setting(GROUP_LINK)
        if present is None or not secrets.compare_digest(present.encode(), link.encode()):
            raise NabiError("This group link is closed; ask an admin for the new one.")

    def ask(self, link: str, name: str, browser_token: str) -> None:
        """A browser that asks again keeps its first request."""
        if not browser_token:
            raise NabiError("Allow cookies in this browser, and ask again.")
        with self.record.transaction():
            if self.request_of(browser_token):
                return
            self.require_open(link)
            self.record.run("DELETE FROM join_requests WHERE asked_at <= ?", _lapsed_before())
            if len(self._waiting()) >= MOST_WAITING:
                raise NabiError("Too many people are waiting to join; tell an admin, and try again later.")
            self.record.insert("join_requests", hash=token_hash(browser_token), name=tidy_name(name), asked_at=now())

    def request_of(self, browser_token: str) -> JoinRequest | None:
        return next(iter(self._requests("hash = ?", token_hash(browser_token))), None)

    def waiting(self, by: Person) -> list[JoinRequest]:
        """Oldest first."""
        by.require(Permission.MANAGE_PEOPLE)
        return self._waiting()

    def approve(self, request_id: int, name: str, by: Person) -> None:
        """Add a volunteer under a name that the admin has checked."""
        with self.record.transaction():
            self._require_waiting([request_id], by)
            browser_hash = self.record.value("SELECT hash FROM join_requests WHERE id = ?", request_id)
            self.people.admit(name, browser_hash, by)
            self.record.run("DELETE FROM join_requests WHERE id = ?", request_id)

    def decline(self, request_ids: list[int], by: Person) -> None:
        """A request stays until it lapses, so that its browser learns the answer."""
        with self.record.transaction():
            self._require_waiting(request_ids, by)
            self.record.run(f"UPDATE join_requests SET declined = 1 WHERE id IN {LISTED}", listed(request_ids))

    def _require_waiting(self, request_ids: list[int], by: Person) -> None:
        if not set(request_ids) <= {request.id for request in self.waiting(by)}:
            raise NabiError("That request has been answered already, or has lapsed.")

    def _waiting(self) -> list[JoinRequest]:
        return self._requests("NOT declined")

    def _requests(self, condition: str, *values: object) -> list[JoinRequest]:
        sql = f"SELECT * FROM join_requests WHERE {condition} AND asked_at > ? ORDER BY id"
        rows = self.record.all(sql, *values, _lapsed_before())
        return [JoinRequest(row["id"], row["name"], row["asked_at"], bool(row["declined"])) for row in rows]


def _lapsed_before() -> str:
    return (datetime.now(UTC) - timedelta(days=REQUEST_DAYS)).isoformat(timespec="seconds")
