"""What a volunteer knows before looking at a photo: which cats are about, and how often a new one turns up."""

from collections.abc import Sequence

import numpy as np

from gallery.catalogue.cats import Whereabouts
from gallery.store.record import Record
from reid_core.findings import NO_COLONY, Roster
from reid_core.judge import USUAL_NEW_RATE

ABSENCE_DAYS = 30  # a cat that was missed for three times this long is expected half as much
RECENT_VISITS = 40  # that tell how often a new cat turns up
FADING = 0.9  # each of those counts this much of the one after it, since the rate falls quickly in the first weeks
USUAL_VISITS = 5  # the usual rate counts as this many


def roster_at(cats: Sequence[Whereabouts], moment: str | None) -> Roster:
    """The cats, each expected by how lately it was seen before a photo's time. Undated ones get the others' mean."""
    last_seen = np.array([cat.last_seen for cat in cats], "datetime64[s]")
    days = (np.datetime64(moment or "NaT", "s") - last_seen) / np.timedelta64(1, "D")
    expected = (1 + days.clip(0) / ABSENCE_DAYS) ** -0.5
    dated = np.isfinite(expected)
    expected[~dated] = expected[dated].mean() if dated.any() else 1
    return Roster(
        ids=np.array([cat.id for cat in cats], int),
        colonies=np.array([cat.colony_id or NO_COLONY for cat in cats], int),
        gone=np.array([cat.gone for cat in cats], bool),
        expected=expected,
    )


def new_cat_rate(record: Record) -> float:
    """Of the latest visits that were asked about and then named, the share that were a cat's first.

    Imported cats do not count, since nobody met them as new.
    """
    were_first = record.column(
        """SELECT NOT EXISTS (
               SELECT 1 FROM sightings WHERE cat_id = asked.cat_id AND visit_id < asked.visit_id
           ) FROM (
               SELECT DISTINCT s.cat_id, s.visit_id FROM suggestions CROSS JOIN sightings s ON s.id = sighting_id
               WHERE s.cat_id NOT NULL ORDER BY sighting_id DESC LIMIT ?
           ) asked ORDER BY visit_id DESC""",
        RECENT_VISITS,
    )
    weights = FADING ** np.arange(len(were_first))
    return float((weights @ were_first + USUAL_VISITS * USUAL_NEW_RATE) / (weights.sum() + USUAL_VISITS))
