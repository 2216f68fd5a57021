"""Who has asked to be told, and what each of them has yet to hear. nabi/web/pushing.py words it and sends it.

What is due is read from the record at the moment of sending. So an action never waits for a push, and nobody hears of
what was taken back, or after their access has ended.
"""

import json
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import StrEnum

from gallery.attention import Attention, Concern, Need
from gallery.catalogue.details import Flag
from gallery.catalogue.people import People, token_hash
from gallery.catalogue.visits.messages import ANSWERS, Kind
from gallery.catalogue.visits.visits import Visits
from gallery.store.record import Record, listed, sql_list
from gallery.store.roles import NotAllowed, Permission, Person, Role
from reid_core.findings import NO_COLONY

NEWS_LASTS = timedelta(days=1)  # so that a new curator is not told of every old injury
DIGEST_HOURS = range(8, 21)  # by the gallery's clock
# An import's messages have no author, and are no news.
NEWS = "SELECT id, visit_id FROM messages m WHERE id > ?1 AND person_id != ?2 AND at > ?3"
INJURIES = f"{NEWS} AND kind = '{Kind.FLAG}' AND flag = '{Flag.INJURED}'"
REPLIES = f"""{NEWS} AND kind IN {sql_list(ANSWERS)} AND ?2 IN (
    SELECT person_id FROM sightings WHERE visit_id = m.visit_id
    UNION SELECT person_id FROM messages WHERE visit_id = m.visit_id AND kind IN ('{Kind.QUESTION}', '{Kind.FLAG}'))"""


class Topic(StrEnum):
    INJURY = "injury"
    REPLY = "reply"
    DIGEST = "digest"


@dataclass(frozen=True)
class Destination:
    """What a browser gives, so that its push service can reach it."""

    endpoint: str
    public_key: str
    secret: str
    language: str
    origin: str  # the address at which it opens Nabi


@dataclass(frozen=True)
class Subscription:
    token: str  # the hash of the browser's sign-in
    person: Person
    destination: Destination
    last_message: int
    digest_day: str
    known_needs: frozenset[str]


@dataclass(frozen=True)
class Alert:
    """An injury or a reply. It holds nothing that a person typed."""

    topic: Topic
    message_id: int
    sighting_id: int


@dataclass(frozen=True)
class Digest:
    counts: dict[Concern, int]  # of the new needs
    keys: list[str]  # of all present needs


class Notifications:
    def __init__(self, record: Record, people: People, visits: Visits, attention: Attention) -> None:
        self.record = record
        self.people = people
        self.visits = visits
        self.attention = attention
        self.clock = attention.clock

    @property
    def key(self) -> bytes:
        """The secret behind the key that signs every push. It is in the record, so a backup has it."""
        return bytes.fromhex(self.record.setting("push_key"))

    def turn_on(self, browser_token: str, destination: Destination, by: Person) -> None:
        """It starts from now. Saying it again only renews the destination."""
        token = token_hash(browser_token)
        with self.record.transaction():
            if not self.record.one("SELECT 1 FROM tokens WHERE hash = ? AND person_id = ?", token, by.id):
                raise NotAllowed
            self.record.run("DELETE FROM subscriptions WHERE endpoint = ? AND token != ?", destination.endpoint, token)
            self.record.run(
                """INSERT INTO subscriptions
                   VALUES (?1, ?2, ?3, ?4, ?5, ?6, (SELECT coalesce(max(id), 0) FROM messages), '', ?7)
                   ON CONFLICT (token)
                   DO UPDATE SET endpoint = ?2, public_key = ?3, secret = ?4, language = ?5, origin = ?6""",
                *(token, *vars(destination).values(), listed(need.key for need in self._needs_of(by))),
            )

    def turn_off(self, browser_token: str) -> None:
        self.record.run("DELETE FROM subscriptions WHERE token = ?", token_hash(browser_token))

    def drop(self, destination: Destination) -> None:
        """Its push service says that it has ended."""
        self.record.run("DELETE FROM subscriptions WHERE endpoint = ?", destination.endpoint)

    def subscriptions(self) -> list[Subscription]:
        rows = self.record.all(
            """SELECT s.*, p.id, name, role FROM subscriptions s JOIN tokens ON hash = token
               JOIN people p ON p.id = person_id WHERE NOT revoked"""
        )
        return [
            Subscription(
                token=row["token"],
                person=Person(row["id"], row["name"], Role(row["role"])),
                destination=Destination(
                    row["endpoint"], row["public_key"], row["secret"], row["language"], row["origin"]
                ),
                last_message=row["last_message"],
                digest_day=row["digest_day"],
                known_needs=frozenset(json.loads(row["known_needs"])),
            )
            for row in rows
        ]

    def next_alert(self, to: Subscription) -> Alert | None:
        """The oldest that is still news."""
        since = (to.last_message, to.person.id, (datetime.now(UTC) - NEWS_LASTS).isoformat())
        queries = {Topic.REPLY: REPLIES} | ({Topic.INJURY: INJURIES} if to.person.may(Permission.CURATE) else {})
        news = [(row[0], row[1], topic) for topic, sql in queries.items() for row in self.record.all(sql, *since)]
        for message_id, visit_id, topic in sorted(news):
            for visit in self.visits.existing([visit_id]):
                if topic == Topic.REPLY or visit.conversation.is_injured:
                    return Alert(topic, message_id, visit.sightings[0].id)
        return None

    def begin_digest(self, to: Subscription) -> Digest | None:
        """By daylight, and only if something is new. It uses up the day, so one that fails goes with tomorrow's."""
        now = self.clock.now()
        if now.hour not in DIGEST_HOURS or now.date().isoformat() <= to.digest_day:
            return None
        needs = self._needs_of(to.person)
        new = [need.concern for need in needs if need.key not in to.known_needs]
        if to.person.may(Permission.CURATE):  # who has heard of injuries at once
            new = [concern for concern in new if concern != Concern.INJURED]
        if not new:
            return None
        self.record.run("UPDATE subscriptions SET digest_day = ? WHERE token = ?", now.date().isoformat(), to.token)
        return Digest(Counter(new), [need.key for need in needs])

    def note_sent(self, to: Subscription, news: Alert | Digest) -> None:
        if isinstance(news, Alert):
            self.record.run("UPDATE subscriptions SET last_message = ? WHERE token = ?", news.message_id, to.token)
        else:
            self.record.run("UPDATE subscriptions SET known_needs = ? WHERE token = ?", listed(news.keys), to.token)

    def _needs_of(self, person: Person) -> list[Need]:
        """A volunteer hears of her own colonies, if she has any."""
        own = self.visits.sightings.colonies_of(person.id) | {self.people.remembered_colony(person) or NO_COLONY}
        hears_all = person.may(Permission.CURATE) or own == {NO_COLONY}
        return self.attention.needs(None if hears_all else own | {NO_COLONY})
