"""Which cat each unnamed visit probably shows. It is worked out from the live model, and never stored.

Judging a visit takes some milliseconds, and a camera leaves hundreds. So a screen judges those that it asks a person
about, and lists go by the last guesses, which the server renews in the background.
"""

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass

from gallery.catalogue.cats import Cats
from gallery.catalogue.visits.messages import Conversation
from gallery.catalogue.visits.sightings import Sighting
from gallery.catalogue.visits.visits import Visit, Visits
from gallery.recognition.identification import Answer, Candidate, Identification
from gallery.recognition.index import Index
from gallery.store.history.changes import changed_sightings, mark
from gallery.store.history.entries import Action
from gallery.store.record import LISTED, Record, listed

PROBABLY_SEEN = 0.9  # the least probability
LARGEST_VISIT = 48  # photos that are shown of one visit; the rest take their place once those are named
PHOTOS_ASKED = 5  # of a visit
JUDGED_AT_ONCE = 6  # in the background, since a volunteer's answer waits for the index meanwhile
# A camera's frames have no names, so they change no other visit's answer.
LAST_CHANGE = f"""SELECT r.id FROM change_rows r CROSS JOIN changes c ON c.id = change_id
    WHERE action != '{Action.DELIVERY}' ORDER BY r.id DESC LIMIT 1"""


@dataclass(frozen=True)
class UnnamedVisit:
    """The unnamed photos of one visit, and the answer for them."""

    sightings: list[Sighting]
    not_shown: int
    conversation: Conversation
    answer: Answer
    told_from: frozenset[int]  # the cats for which a person has left these photos out

    @property
    def ids(self) -> list[int]:
        return [sighting.id for sighting in self.sightings]

    @property
    def visit_id(self) -> int:
        return self.sightings[0].visit_id

    @property
    def seen_at(self) -> str | None:
        return max(filter(None, (sighting.seen_at for sighting in self.sightings)), default=None)

    @property
    def first(self) -> Candidate | None:
        """The likeliest of the known cats, unless a person has said that it is not that one."""
        return next((one for one in self.answer.candidates[:1] if one.cat.id not in self.told_from), None)

    @property
    def likeliest(self) -> Candidate | None:
        """As `first`, but None where a new cat is likelier."""
        return self.answer.likeliest and self.first

    @property
    def is_probably_seen(self) -> bool:
        return self.first is not None and (self.first.probability or 0) >= PROBABLY_SEEN

    def may_share_a_cat(self, other: "UnnamedVisit") -> bool:
        """Not if one photo shows both, or they came to different colonies."""
        colonies = {visit.sightings[0].colony_id for visit in (self, other)} - {None}
        photos = {sighting.photo for sighting in self.sightings}
        return len(colonies) < 2 and photos.isdisjoint(sighting.photo for sighting in other.sightings)


@dataclass(frozen=True, slots=True)
class Guess:
    """What is remembered of an unnamed visit's answer."""

    visit_id: int
    sightings: list[int]
    seen_at: str | None
    cat_id: int | None  # the likeliest
    is_probably_seen: bool
    judged_at: int  # the last change that it knew of


class Guesses:
    def __init__(self, record: Record, cats: Cats, visits: Visits, index: Index, identify: Identification) -> None:
        self.record = record
        self.cats = cats
        self.visits = visits
        self.index = index
        self.identify = identify
        self._lock = threading.Lock()
        self._by_visit: dict[int, Guess] = {}
        self._model_id: int | None = None
        self._mark = 0

    def judge(self, visit_ids: Sequence[int]) -> list[UnnamedVisit]:
        """In the order given, without those that have no unnamed photo."""
        before, last_change = mark(self.record), self._last_change()
        unnamed = [(visit, photos) for visit in self.visits.existing(visit_ids) if (photos := _unnamed(visit))]
        shown = [photos[:LARGEST_VISIT] for _, photos in unnamed]
        answers = self.identify.of_visits([(_spread_out(photos), photos[0].colony or "") for photos in shown])
        judged = [
            UnnamedVisit(some, len(photos) - len(some), visit.conversation, answer, self._told_from(visit))
            for (visit, photos), some, answer in zip(unnamed, shown, answers, strict=True)
        ]
        with self._lock:
            self._follow()
            touched = self._touched_since(before)
            for one in judged:
                if one.answer.model_id == self._model_id and touched.isdisjoint(one.ids):
                    cat_id = one.likeliest.cat.id if one.likeliest else None
                    guess = Guess(one.visit_id, one.ids, one.seen_at, cat_id, one.is_probably_seen, last_change)
                    self._by_visit[one.visit_id] = guess
        return judged

    def renew(self, most: int | None = None) -> None:
        """Judge the visits that have no guess, the newest first, and then those whose guess is the most outdated."""
        known, last_change = self.all(), self._last_change()
        with self.index.current() as index:
            if index.incomplete:
                return
            lacking_features = listed(index.waiting)
        visit_ids = self.record.column(
            f"""SELECT visit_id FROM sightings WHERE cat_id IS NULL
                GROUP BY visit_id HAVING NOT max(id IN {LISTED}) ORDER BY visit_id DESC""",
            lacking_features,
        )
        judged_at = {one: known[one].judged_at if one in known else -1 for one in visit_ids}
        due = sorted((one for one in visit_ids if judged_at[one] < last_change), key=judged_at.__getitem__)[:most]
        for start in range(0, len(due), JUDGED_AT_ONCE):
            self.judge(due[start : start + JUDGED_AT_ONCE])

    def all(self) -> dict[int, Guess]:
        """By visit. Each is of the live model and of the visit as it is now, but may not know the latest names."""
        with self._lock:
            self._follow()
            return dict(self._by_visit)

    def probably_seen(self) -> dict[int, list[Guess]]:
        """By today's cat, the newest first."""
        sure = [guess for guess in self.all().values() if guess.is_probably_seen]
        today = {cat_id: self.cats.survivor(cat_id or 0) for cat_id in {guess.cat_id for guess in sure}}
        by_cat: dict[int, list[Guess]] = {}
        for guess in sorted(sure, key=lambda guess: guess.seen_at or "", reverse=True):
            if cat_id := today[guess.cat_id]:
                by_cat.setdefault(cat_id, []).append(guess)
        return by_cat

    def last_probably_seen(self) -> dict[int, str]:
        """By cat, the time of its newest such visit."""
        return {cat_id: newest.seen_at for cat_id, (newest, *_) in self.probably_seen().items() if newest.seen_at}

    def _follow(self) -> None:
        """Forget the guesses of another model, and those about visits that have changed."""
        model_id, present_mark = self.identify.models.live().id, mark(self.record)
        if model_id != self._model_id:
            self._by_visit = {}
        elif present_mark != self._mark and (touched := self._touched_since(self._mark)):
            self._by_visit = {key: one for key, one in self._by_visit.items() if touched.isdisjoint(one.sightings)}
        self._model_id, self._mark = model_id, present_mark

    def _touched_since(self, earlier_mark: int) -> set[int]:
        """The sightings that have changed, and the others of their visits."""
        changed = changed_sightings(self.record, earlier_mark)
        sql = f"SELECT id FROM sightings WHERE visit_id IN (SELECT visit_id FROM sightings WHERE id IN {LISTED})"
        return changed.union(self.record.column(sql, listed(changed)))

    def _last_change(self) -> int:
        return self.record.value(LAST_CHANGE) or 0

    def _told_from(self, visit: Visit) -> frozenset[int]:
        said = {one.not_cat_id for one in _unnamed(visit) if one.not_cat_id}
        return frozenset(filter(None, map(self.cats.survivor, said)))


def _unnamed(visit: Visit) -> list[Sighting]:
    return [sighting for sighting in visit.sightings if sighting.cat_id is None]


def _spread_out(photos: list[Sighting]) -> list[Sighting]:
    """Those of a visit that are asked about."""
    return photos[:: math.ceil(len(photos) / PHOTOS_ASKED)]
