"""The unnamed visits, in groups that a curator can name with one tap."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from gallery.catalogue.visits.sightings import SHOWS_CAT
from gallery.catalogue.visits.visits import Visits
from gallery.recognition.identification import Candidate
from gallery.recognition.index import PENDING, Index
from gallery.recognition.review.guesses import Guesses, UnnamedVisit
from gallery.recognition.review.strangers import by_stranger
from gallery.store.record import LISTED, Record, listed

VISITS_A_PAGE = 36
PHOTOS_A_GROUP = 60  # no further visit is added to this many, so that each still gets a look
OWN_PHOTOS_SEARCHED = 50
PHOTOS_SEARCHED_FURTHER = 60  # the unnamed photos nearest to a cat, whose visits are then judged
VISITS_JUDGED = 16
PHOTOS_OFFERED = 20  # on a cat's page, and after a naming
LEAST_OFFERED = 0.15  # probability
LEAST_PROPOSED = 0.5  # a visit that is this probable comes ticked

# Each visit that has unnamed photos. One that waits for a curator's word is never set aside.
UNNAMED_VISITS = f"""
SELECT visit_id, count(*) AS photos, min(s.colony_id) AS colony_id, min(seen_at) AS seen_at,
    max({SHOWS_CAT}) OR visit_id IN {LISTED} AS has_cat
FROM sightings s JOIN photos p ON p.sha = s.photo WHERE cat_id IS NULL GROUP BY visit_id"""


@dataclass(frozen=True)
class Offer:
    """A visit that may be a certain cat."""

    visit: UnnamedVisit
    probability: float | None
    proposed: bool

    @classmethod
    def of_first_cat(cls, visit: UnnamedVisit) -> "Offer":
        probability = visit.answer.candidates[0].probability
        return cls(visit, probability, (probability or 0) >= LEAST_PROPOSED)


@dataclass(frozen=True)
class Group:
    """Visits of one known cat, or of one stranger."""

    lead: UnnamedVisit  # the surest, or a stranger's largest
    others: list[Offer]

    @property
    def likeliest(self) -> Candidate | None:
        return self.lead.likeliest

    @property
    def ids(self) -> list[int]:
        return self.lead.ids + [sighting_id for offer in self.others for sighting_id in offer.visit.ids]


@dataclass(frozen=True)
class InboxPage:
    groups: list[Group]
    visits: int  # that wait, shown or not
    photos: int
    skipped: int  # of those visits
    empty_frames: int  # which are set aside
    by_colony: dict[int | None, int]  # how many visits each has, whichever was chosen


class Inbox:
    def __init__(self, record: Record, visits: Visits, index: Index, guesses: Guesses) -> None:
        self.record = record
        self.visits = visits
        self.index = index
        self.guesses = guesses

    def page(self, colony_id: int | None = None, skipped: Collection[int] = ()) -> InboxPage:
        """The next few groups. Questions come first, then known cats, the surest first, and then strangers.

        A `colony_id` of 0 gives the visits of no colony. `skipped` are the sightings that the curator has passed over.
        """
        waiting = self.visits.waiting()
        rows = self.record.all(f"{UNNAMED_VISITS} ORDER BY photos DESC, seen_at, visit_id", listed(waiting))
        with_cat = [row for row in rows if row["has_cat"]]
        chosen = [row for row in with_cat if colony_id in (None, row["colony_id"] or 0)]
        passed = set(self.record.column(f"SELECT visit_id FROM sightings WHERE id IN {LISTED}", listed(skipped)))
        visit_ids = [row["visit_id"] for row in chosen if row["visit_id"] not in passed]
        judged = self.guesses.judge(self._in_turn(visit_ids, waiting)[:VISITS_A_PAGE])
        # A visit with a question or a flag stands alone, since its words must be read before it is named.
        asked = [Group(visit, []) for visit in judged if visit.visit_id in waiting]
        plain = [visit for visit in judged if visit.visit_id not in waiting]
        known = _by_likeliest_cat([visit for visit in plain if visit.likeliest])
        return InboxPage(
            groups=asked + known + self._strangers([visit for visit in plain if not visit.likeliest]),
            visits=len(chosen),
            photos=sum(row["photos"] for row in chosen),
            skipped=len(chosen) - len(visit_ids),
            empty_frames=sum(row["photos"] for row in rows if not row["has_cat"]),
            by_colony=Counter(row["colony_id"] for row in with_cat),
        )

    def empty_frames(self) -> list[int]:
        """The sightings of the visits in which no cat was found, oldest first."""
        return self.record.column(
            f"""SELECT id FROM sightings WHERE cat_id IS NULL
                AND visit_id IN (SELECT visit_id FROM ({UNNAMED_VISITS}) WHERE NOT has_cat) ORDER BY id""",
            listed(self.visits.waiting()),
        )

    def offers(self, cat_id: int) -> list[Offer]:
        """The visits for which this is the likeliest of the known cats.

        Those on which it was probably seen come first, the newest leading, and then the most probable.
        """
        latest = [guess.visit_id for guess in self.guesses.probably_seen().get(cat_id, [])][: VISITS_JUDGED // 2]
        nearest = [sighting.visit_id for sighting in self.visits.sightings.existing(self._nearest(cat_id))]
        judged = self.guesses.judge(list(dict.fromkeys(latest + nearest))[:VISITS_JUDGED])
        own = [visit for visit in judged if visit.first and visit.first.cat.id == cat_id]
        offers = [Offer.of_first_cat(visit) for visit in own if not visit.conversation.waiting]
        offers = [offer for offer in offers if offer.probability is None or offer.probability >= LEAST_OFFERED]
        offers.sort(key=_standing_on_a_cat, reverse=True)
        return _up_to(PHOTOS_OFFERED, offers)

    def _in_turn(self, visit_ids: list[int], waiting: list[int]) -> list[int]:
        """By the last guesses, so that one cat's visits get onto one page. Those of a stranger come last."""
        guesses = self.guesses.all()
        cats = {one: guesses[one].cat_id for one in visit_ids if one in guesses}
        sizes = Counter(cats.values())
        asked = {visit_id: place for place, visit_id in enumerate(waiting)}

        def turn(visit_id: int) -> tuple[int, int, int]:
            if cat_id := cats.get(visit_id):
                return asked.get(visit_id, len(asked)), -sizes[cat_id], cat_id
            return asked.get(visit_id, len(asked)), visit_id in cats, 0

        return sorted(visit_ids, key=turn)

    def _nearest(self, cat_id: int) -> list[int]:
        """Unnamed sightings, the most like the cat first."""
        with self.index.current() as index:
            own = np.flatnonzero(index.cats == cat_id)[-OWN_PHOTOS_SEARCHED:]
            unnamed = np.flatnonzero(index.cats == PENDING)
            if not len(own) or not len(unnamed):
                return []
            cosines = (index.vectors(unnamed) @ index.vectors(own).T).max(1)
            best = np.argsort(-cosines)[:PHOTOS_SEARCHED_FURTHER]
            return index.ids[unnamed[best[cosines[best] >= index.least_likely]]].tolist()

    def _strangers(self, visits: Sequence[UnnamedVisit]) -> list[Group]:
        return [
            Group(lead, _up_to(PHOTOS_A_GROUP, [Offer(visit, None, proposed=True) for visit in others]))
            for lead, *others in by_stranger(self.index, visits)
        ]


def _by_likeliest_cat(visits: Sequence[UnnamedVisit]) -> list[Group]:
    groups: list[list[Offer]] = []
    for offer in sorted(map(Offer.of_first_cat, visits), key=lambda offer: -(offer.probability or 0)):
        fitting = (group for group in groups if all(_go_together(offer.visit, other.visit) for other in group))
        if group := next(fitting, None):
            group.append(offer)
        else:
            groups.append([offer])
    return [Group(lead.visit, _up_to(PHOTOS_A_GROUP, others)) for lead, *others in groups]


def _go_together(one: UnnamedVisit, other: UnnamedVisit) -> bool:
    return one.answer.candidates[0].cat.id == other.answer.candidates[0].cat.id and one.may_share_a_cat(other)


def _standing_on_a_cat(offer: Offer) -> tuple[bool, str, float]:
    is_sure = offer.visit.is_probably_seen
    return is_sure, (offer.visit.seen_at or "") if is_sure else "", offer.probability or 0


def _up_to(photos: int, offers: list[Offer]) -> list[Offer]:
    photos_before = accumulate((len(offer.visit.sightings) for offer in offers), initial=0)
    return [offer for offer, before in zip(offers, photos_before, strict=False) if before < photos]
