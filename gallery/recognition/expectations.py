"""What a volunteer knows before looking at a photo: which cats are about, and how often a new one turns up."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gallery.catalogue.cats import Cats, Whereabouts
from gallery.store.history.changes import mark
from gallery.store.history.entries import Action
from gallery.store.record import Record
from reid_core.findings import NO_COLONY, Roster
from reid_core.matching.judge import USUAL_NEW_RATE

ABSENCE_DAYS = 30  # a cat that was missed for three times this long is expected half as much
RECENT_VISITS = 40  # that tell how often a new cat turns up
FADING = 0.9  # each of those counts this much of the one after it, since the rate falls quickly in the first weeks
UNMET_CATS = 3  # beside those that a gallery knows, at least this many are about
USUAL_VISITS = 5  # the usual rate counts as this many


def expected_at(last_seen: np.ndarray, moment: str | None) -> np.ndarray:
    """Each cat is expected by how lately it was seen before a photo's time. Undated ones get the others' mean."""
    days = (np.datetime64(moment or "NaT", "s") - last_seen) / np.timedelta64(1, "D")
    expected = (1 + days.clip(0) / ABSENCE_DAYS) ** -0.5
    dated = np.isfinite(expected)
    expected[~dated] = expected[dated].mean() if dated.any() else 1
    return expected


def new_cat_rate(record: Record, cats: Sequence[Whereabouts]) -> float:
    """Of the latest visits that a person named, the share that were a cat's first photos.

    Imported cats do not count, since nobody met them as new.
    """
    namings = record.all(
        """SELECT c.id, count(*), (SELECT count(*) FROM sightings WHERE cat_id = c.id)
           FROM change_rows JOIN cats c ON c.id = json_extract(after, '$.cat_id')
           WHERE change_id IN (SELECT id FROM changes WHERE action IN (?, ?) AND NOT undone ORDER BY id DESC LIMIT ?)
           AND +table_name = 'sightings' GROUP BY change_id ORDER BY change_id DESC""",
        Action.NAME,
        Action.NEW_CAT,
        RECENT_VISITS,
    )
    named_since: Counter[int] = Counter()
    were_first = []
    for cat_id, named, sightings_now in namings:
        named_since[cat_id] += named
        were_first.append(named_since[cat_id] >= sightings_now)
    weights = FADING ** np.arange(len(were_first))
    return float((weights @ were_first + USUAL_VISITS * _usual_new_rate(cats)) / (weights.sum() + USUAL_VISITS))


def _usual_new_rate(cats: Sequence[Whereabouts]) -> float:
    """Higher while few cats have a photo, or many of a roster's cats have none yet."""
    known = sum(cat.has_photo for cat in cats)
    unmet = UNMET_CATS + sum(not (cat.has_photo or cat.gone) for cat in cats)
    return max(USUAL_NEW_RATE, unmet / (unmet + max(known, 1)))


class Expectations:
    """Both, read once for each state of the record, since a page may hold dozens of answers."""

    def __init__(self, record: Record, cats: Cats) -> None:
        self.record = record
        self.cats = cats
        self._read_at: int | None = None

    def at(self, moment: str | None) -> tuple[Roster, float]:
        """The roster for a photo's time, and the rate of new cats. Call it while holding the index."""
        if (last_change := mark(self.record)) != self._read_at:
            self._read()
            self._read_at = last_change
        return replace(self._roster, expected=expected_at(self._last_seen, moment)), self._new_rate

    def _read(self) -> None:
        cats = self.cats.whereabouts()
        self._roster = Roster(
            ids=np.array([cat.id for cat in cats], int),
            colonies=np.array([cat.colony_id or NO_COLONY for cat in cats], int),
            gone=np.array([cat.gone for cat in cats], bool),
            expected=np.ones(len(cats)),
        )
        self._last_seen = np.array([cat.last_seen for cat in cats], "datetime64[s]")
        self._new_rate = new_cat_rate(self.record, cats)
