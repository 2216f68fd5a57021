"""The unnamed visits, as a curator works through them."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from gallery.catalogue.cats import Cats
from gallery.catalogue.visits.messages import Conversation
from gallery.catalogue.visits.sightings import SHOWS_CAT, Sighting
from gallery.catalogue.visits.visits import Visit, Visits
from gallery.recognition.identification import Answer, Identification
from gallery.recognition.index import PENDING, Index
from gallery.store.record import LISTED, Record, listed

GROUPS_A_PAGE = 36
LARGEST_GROUP = 48  # photos that are shown of one visit; the rest take their place once those are named
PHOTOS_ASKED = 5  # of a group
OWN_PHOTOS_SEARCHED = 50
PHOTOS_SEARCHED_FURTHER = 60  # the unnamed photos nearest to a cat, whose visits are then judged
VISITS_JUDGED = 16
PHOTOS_OFFERED = 20  # no further group is added to this many, so that all can be seen at a glance
LEAST_OFFERED = 0.15  # probability
LEAST_PROPOSED = 0.5  # an offer that is this probable comes ticked

# Each visit that has unnamed photos. One that waits for a curator's word is never set aside.
UNNAMED_VISITS = f"""
SELECT visit_id, count(*) AS photos, min(s.colony_id) AS colony_id, min(seen_at) AS seen_at,
    max({SHOWS_CAT}) OR visit_id IN {LISTED} AS has_cat
FROM sightings s JOIN photos p ON p.sha = s.photo WHERE cat_id IS NULL GROUP BY visit_id"""


@dataclass(frozen=True)
class Group:
    """The unnamed photos of one visit."""

    sightings: list[Sighting]
    not_shown: int
    conversation: Conversation
    answer: Answer

    @property
    def ids(self) -> list[int]:
        return [sighting.id for sighting in self.sightings]


@dataclass(frozen=True)
class Offer:
    """A group that may be a certain cat."""

    group: Group
    probability: float | None

    @property
    def proposed(self) -> bool:
        return self.probability is not None and self.probability >= LEAST_PROPOSED


@dataclass(frozen=True)
class InboxPage:
    groups: list[Group]
    current: Group | None  # the first that was not skipped
    offers: list[Offer]  # which one tap names along with that
    number: int  # from 0
    pages: int
    visits: int  # on all pages
    photos: int
    empty_frames: int  # which are set aside
    by_colony: dict[int | None, int]  # how many visits each has, whichever was chosen


class Inbox:
    def __init__(self, record: Record, cats: Cats, visits: Visits, index: Index, identify: Identification) -> None:
        self.record = record
        self.cats = cats
        self.visits = visits
        self.index = index
        self.identify = identify

    def page(self, number: int = 0, colony_id: int | None = None, skipped: Collection[int] = ()) -> InboxPage:
        """Pages take questions first, then the largest visits. Within one, the surest answers come first.

        A `colony_id` of 0 gives the visits of no colony. A page beyond the last gives the last.
        `skipped` are the sightings that the curator has passed over.
        """
        waiting = {visit_id: place for place, visit_id in enumerate(self.visits.waiting())}
        rows = self.record.all(f"{UNNAMED_VISITS} ORDER BY photos DESC, seen_at, visit_id", listed(waiting))
        with_cat = [row for row in rows if row["has_cat"]]
        chosen = [row for row in with_cat if colony_id in (None, row["colony_id"] or 0)]
        chosen.sort(key=lambda row: waiting.get(row["visit_id"], len(waiting)))
        pages = max(1, -(-len(chosen) // GROUPS_A_PAGE))
        number = min(number, pages - 1)
        shown = chosen[number * GROUPS_A_PAGE : (number + 1) * GROUPS_A_PAGE]
        groups = self._groups(self.visits.existing([row["visit_id"] for row in shown]))
        groups.sort(key=lambda group: (waiting.get(group.sightings[0].visit_id, len(waiting)), -_sureness(group)))
        current = next((group for group in groups if set(group.ids).isdisjoint(skipped)), None)
        return InboxPage(
            groups=groups,
            current=current,
            offers=self._going_with(current, skipped) if current else [],
            number=number,
            pages=pages,
            visits=len(chosen),
            photos=sum(row["photos"] for row in chosen),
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
        """The groups for which this is the likeliest of the known cats, the most probable first.

        A visit with a question or a flag is never offered, since its words must be read before it is named.
        """
        nearest = self.visits.sightings.existing(self._nearest(cat_id))
        visits = self.visits.existing(list(dict.fromkeys(sighting.visit_id for sighting in nearest)))
        open_to_it = [visit for visit in visits if not (visit.conversation.waiting or _was_told_from(visit, cat_id))]
        offers = []
        for group in self._groups(open_to_it[:VISITS_JUDGED]):
            first = next(iter(group.answer.candidates), None)
            if first and first.cat.id == cat_id and (first.probability is None or first.probability >= LEAST_OFFERED):
                offers.append(Offer(group, first.probability))
        offers.sort(key=lambda offer: -(offer.probability or 0))
        photos_before = accumulate((len(offer.group.sightings) for offer in offers), initial=0)
        return [offer for offer, photos in zip(offers, photos_before, strict=False) if photos < PHOTOS_OFFERED]

    def _going_with(self, group: Group, skipped: Collection[int]) -> list[Offer]:
        """The other visits to its colony that are probably this one's likeliest cat too."""
        likeliest = group.answer.likeliest
        offers = self.offers(likeliest.cat.id) if likeliest else []
        colonies, taken = (None, group.sightings[0].colony_id), {*group.ids, *skipped}
        offers = [offer for offer in offers if offer.proposed and taken.isdisjoint(offer.group.ids)]
        return [offer for offer in offers if offer.group.sightings[0].colony_id in colonies]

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

    def _groups(self, visits: Sequence[Visit]) -> list[Group]:
        unnamed = {visit.id: [one for one in visit.sightings if one.cat_id is None] for visit in visits}
        waiting = [visit for visit in visits if unnamed[visit.id]]
        shown = [unnamed[visit.id][:LARGEST_GROUP] for visit in waiting]
        answers = self.identify.of_visits([(_spread_out(photos), photos[0].colony or "") for photos in shown])
        return [
            Group(photos, len(unnamed[visit.id]) - len(photos), visit.conversation, answer)
            for visit, photos, answer in zip(waiting, shown, answers, strict=True)
        ]


def _spread_out(photos: list[Sighting]) -> list[Sighting]:
    """Those of a group that are asked about."""
    return photos[:: math.ceil(len(photos) / PHOTOS_ASKED)]


def _sureness(group: Group) -> float:
    """How probable its likeliest cat is; 0 where that is a new one."""
    likeliest = group.answer.likeliest
    return (likeliest.probability or 0) if likeliest else 0


def _was_told_from(visit: Visit, cat_id: int) -> bool:
    """Whether a person has left these photos out when naming that cat."""
    return any(cat_id in (sighting.cat_id, sighting.not_cat_id) for sighting in visit.sightings)
