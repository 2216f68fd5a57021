"""People, their sign-in links and their tokens. Only a token's hash is stored."""

import secrets
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import StrEnum

from gallery.store.consent import Consent, Unconfirmed
from gallery.store.files import sha256
from gallery.store.history.changes import log
from gallery.store.history.entries import Action
from gallery.store.history.staleness import refuse_if_logged_since
from gallery.store.names import name_key, tidy_name
from gallery.store.record import LISTED, Record, listed, now
from gallery.store.roles import OPERATOR, Permission, Person, Role
from reid_core.errors import NabiError

LINK_DAYS = 7
LINK_BROWSERS = 3
SHORTEST_SECRET = 16
FIRST_ADMIN = "Admin"
GROUP_LINK = "group_link"  # the setting that holds its token


class TokenKind(StrEnum):
    LINK = "link"  # signs a few browsers in, for a few days
    BROWSER = "browser"  # a cookie
    API = "api"  # for the HTTP call alone


@dataclass(frozen=True)
class Member:
    """A person, as the Admin page lists them."""

    id: int
    name: str
    role: Role
    revoked: bool
    browsers: int
    api_tokens: int


class People:
    def __init__(self, record: Record) -> None:
        self.record = record

    def all(self) -> list[Member]:
        count = "(SELECT count(*) FROM tokens WHERE person_id = p.id AND kind = ?)"
        sql = f"SELECT id, name, role, revoked, {count}, {count} FROM people p ORDER BY revoked, key"
        rows = self.record.all(sql, TokenKind.BROWSER, TokenKind.API)
        return [
            Member(person_id, name, Role(role), bool(revoked), browsers, api_tokens)
            for person_id, name, role, revoked, browsers, api_tokens in rows
        ]

    def get(self, person_id: int) -> Person:
        row = self.record.one("SELECT * FROM people WHERE id = ? AND NOT revoked", person_id)
        if row is None:
            raise NabiError("That person has no access any more.")
        return Person(row["id"], row["name"], Role(row["role"]))

    def invite(self, name: str, role: Role | None, by: Person) -> str:
        """Return a link's token. Someone already known keeps their role unless one is given.

        The name of someone who was revoked makes a new person, who inherits nothing.
        """
        by.require(Permission.MANAGE_PEOPLE)
        name = tidy_name(name)
        with self.record.transaction():
            person_id = self.record.value("SELECT id FROM people WHERE key = ? AND NOT revoked", name_key(name))
            if person_id is None:
                person_id = self.record.insert("people", name=name, key=name_key(name), role=role or Role.VOLUNTEER)
            elif role:
                self.set_role(person_id, role, by)
            return self.new_link(person_id, by)

    def invite_newcomer(self, name: str, role: Role, by: Person) -> str:
        """Like `invite`, but two people with one name never end up sharing a sign-in."""
        self._refuse_taken(name)
        return self.invite(name, role, by)

    def admit(self, name: str, browser_hash: str, by: Person) -> None:
        """Add a volunteer, signed in on the browser that holds the token with this hash."""
        by.require(Permission.MANAGE_PEOPLE)
        name = tidy_name(name)
        with self.record.transaction():
            self._refuse_taken(name)
            person_id = self.record.insert("people", name=name, key=name_key(name), role=Role.VOLUNTEER)
            self.record.insert("tokens", hash=browser_hash, person_id=person_id, kind=TokenKind.BROWSER)
            log(self.record, Action.INVITE, name, by)

    def _refuse_taken(self, name: str) -> None:
        if self.record.one("SELECT 1 FROM people WHERE key = ? AND NOT revoked", name_key(name)):
            raise NabiError("Someone is already called “{name}”; use their New link, or another name.", name=name)

    def new_link(self, person_id: int, by: Person) -> str:
        by.require(Permission.MANAGE_PEOPLE)
        with self.record.transaction():
            log(self.record, Action.INVITE, self.get(person_id).name, by)
            return self._link(person_id)

    def own_link(self, person: Person) -> str:
        """A link's token for a second device."""
        return self._link(person.id or 0)

    def _link(self, person_id: int) -> str:
        """A new link ends the one before, which may have gone astray."""
        self._end_tokens(person_id, TokenKind.LINK)
        expiry = (datetime.now(UTC) + timedelta(days=LINK_DAYS)).isoformat(timespec="seconds")
        return self._issue(self.get(person_id), TokenKind.LINK, expires_at=expiry, uses_left=LINK_BROWSERS)

    def first_admin_link(self, secret: str | None = None) -> str | None:
        """Until an admin has signed in, a token that lets one in: `secret` if given, else a new one.

        A secret that was not used before always does, which is the way back in where there is no console.
        """
        if secret and len(secret) < SHORTEST_SECRET:
            raise NabiError("NABI_ADMIN_TOKEN needs at least {limit} characters.", limit=SHORTEST_SECRET)
        with self.record.transaction():
            is_new_secret = secret and token_hash(secret) != self.record.setting("admin_secret")
            admin_signed_in = any(member.browsers for member in self._admins())
            if admin_signed_in and not is_new_secret:
                return None
            token = self.invite(FIRST_ADMIN, Role.ADMIN, OPERATOR)
            if secret:  # the secret takes the place of the link's own token, and of the secret before it
                self.record.run("DELETE FROM tokens WHERE hash = ?", self.record.setting("admin_secret"))
                self.record.set_setting("admin_secret", token_hash(secret))
                self.record.run(
                    "UPDATE OR REPLACE tokens SET hash = ? WHERE hash = ?", token_hash(secret), token_hash(token)
                )
            return secret or token

    def invited_by(self, link: str) -> Person | None:
        """Whom a link would sign in. Looking does not spend it."""
        return self.signed_in(link, TokenKind.LINK)

    def sign_in(self, link: str) -> str:
        """Spend one use of a link, and return the browser's token."""
        with self.record.transaction():
            person = self.invited_by(link)
            if person is None:
                raise NabiError("This link has expired or is used up; ask for a new one.")
            self.record.run("UPDATE tokens SET uses_left = uses_left - 1 WHERE hash = ?", token_hash(link))
            return self._issue(person, TokenKind.BROWSER)

    def sign_out(self, token: str) -> None:
        self.record.run("DELETE FROM tokens WHERE hash = ?", token_hash(token))

    def signed_in(self, token: str, kind: TokenKind) -> Person | None:
        """Whose token this is, unless it has expired or is used up. Only links have such limits."""
        person_id = self.record.value(
            """SELECT person_id FROM tokens WHERE hash = ? AND kind = ?
               AND (uses_left IS NULL OR uses_left > 0) AND (expires_at IS NULL OR expires_at > ?)""",
            token_hash(token),
            kind,
            now(),
        )
        return None if person_id is None else self.get(person_id)

    def issue_api_token(self, person_id: int, by: Person) -> str:
        """A new token for programs, which ends this person's earlier one."""
        by.require(Permission.MANAGE_PEOPLE)
        with self.record.transaction():
            person = self.get(person_id)
            has_token = any(member.api_tokens for member in self.all() if member.id == person_id)
            if has_token and Consent.NEW_TOKEN not in by.agreed:
                raise Unconfirmed(
                    "A new token ends the one that “{name}” uses now.", Consent.NEW_TOKEN, name=person.name
                )
            self._end_tokens(person_id, TokenKind.API)
            log(self.record, Action.TOKEN, person.name, by)
            return self._issue(person, TokenKind.API)

    def set_role(self, person_id: int, role: Role, by: Person) -> None:
        by.require(Permission.MANAGE_PEOPLE)
        with self.record.transaction():
            person = self.get(person_id)
            if person.role != role:
                refuse_if_logged_since(self.record, by, Action.ROLE, f"{person.name}: ")
                self._guard_access(person, by)
                self.record.run("UPDATE people SET role = ? WHERE id = ?", role, person_id)
                log(self.record, Action.ROLE, f"{person.name}: {role}", by)

    def revoke(self, person_id: int, by: Person) -> None:
        by.require(Permission.MANAGE_PEOPLE)
        with self.record.transaction():
            person = self.get(person_id)
            self._guard_access(person, by)
            self.record.run("UPDATE people SET revoked = 1 WHERE id = ?", person_id)
            self.record.run("DELETE FROM tokens WHERE person_id = ?", person_id)
            log(self.record, Action.REVOKE, person.name, by)

    def end_access_as_in(self, later: "People") -> None:
        """For a restored copy: the people, roles and tokens that the later one has ended end here too."""
        today = {member.id: member for member in later.all()}
        order = list(Role)
        with self.record.transaction():
            for member in self.all():
                since = today.get(member.id, member)
                role = min(member.role, since.role, key=order.index)
                sql = "UPDATE people SET role = ?, revoked = ? WHERE id = ?"
                self.record.run(sql, role, member.revoked or since.revoked, member.id)
            valid = listed(later.record.column("SELECT hash FROM tokens"))
            self.record.run(f"DELETE FROM tokens WHERE hash NOT IN {LISTED}", valid)
            if self.record.setting(GROUP_LINK) != later.record.setting(GROUP_LINK):
                self.record.set_setting(GROUP_LINK, None)

    def remembered_colony(self, person: Person) -> int | None:
        return self.record.value("SELECT colony_id FROM people WHERE id = ?", person.id)

    def remember_colony(self, person: Person, colony_id: int | None) -> None:
        self.record.run("UPDATE people SET colony_id = ?1 WHERE id = ?2 AND colony_id IS NOT ?1", colony_id, person.id)

    def _admins(self) -> list[Member]:
        return [member for member in self.all() if member.role == Role.ADMIN and not member.revoked]

    def _guard_access(self, leaving: Person, by: Person) -> None:
        """Nobody locks the group out, nor themselves by a slip."""
        if [admin.id for admin in self._admins()] == [leaving.id]:
            raise NabiError("The last admin cannot be removed; make someone else an admin first.")
        if leaving.id == by.id and Consent.OWN_ACCESS not in by.agreed:
            raise Unconfirmed("You would stop being an admin, and could not take that back.", Consent.OWN_ACCESS)

    def _end_tokens(self, person_id: int, kind: TokenKind) -> None:
        self.record.run("DELETE FROM tokens WHERE person_id = ? AND kind = ?", person_id, kind)

    def _issue(self, person: Person, kind: TokenKind, **limits: object) -> str:
        token = new_token()
        self.record.insert("tokens", hash=token_hash(token), person_id=person.id, kind=kind, **limits)
        return token


def new_token() -> str:
    return secrets.token_urlsafe(24)


def token_hash(token: str) -> str:
    return sha256(token.encode())
