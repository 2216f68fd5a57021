"""A few photos that show a cat from different sides, for a list on paper."""

from collections.abc import Sequence

import numpy as np

from gallery.catalogue.cats import Cat
from gallery.recognition.index import Index
from gallery.store.record import LISTED, Record, listed

VIEWS = 3
PHOTOS_CONSIDERED = 30  # a cat's newest, with the clear ones first
ODD_SHARE = 0.2
NEAR_COPY = 0.95  # a photo with this cosine adds nothing to one that is shown


def different_views(record: Record, index: Index, cats: Sequence[Cat]) -> dict[int, list[int]]:
    """For each cat, sighting ids: its cover, and then each time the photo that is least like those before."""
    rows = record.all(
        f"""SELECT cat_id, id FROM (
                SELECT cat_id, id, row_number() OVER (PARTITION BY cat_id ORDER BY flaw NOT NULL, seen_at DESC) AS place
                FROM sightings WHERE cat_id IN {LISTED}
            ) WHERE place <= ?""",
        listed(cat.id for cat in cats),
        PHOTOS_CONSIDERED,
    )
    considered = {cat.id: [cat.cover] if cat.cover else [] for cat in cats}
    for cat_id, sighting_id in rows:
        considered[cat_id].append(sighting_id)
    with index.current():
        embedded = index.copy(np.isin(index.ids, [one for ids in considered.values() for one in ids]))
    row_of = {sighting_id: row for row, sighting_id in enumerate(embedded.ids.tolist())}
    views = {}
    for cat_id, ids in considered.items():
        known = [one for one in dict.fromkeys(ids) if one in row_of]
        chosen = _spread_out(embedded.vectors[[row_of[one] for one in known]]) if known else []
        views[cat_id] = [known[place] for place in chosen] or ids[:1]
    return views


def _spread_out(vectors: np.ndarray) -> list[int]:
    """Rows of (N, E), from the first on. The photos least like all the others may show another cat, and stay out."""
    cosines = vectors @ vectors.T
    typicality = cosines.mean(1)
    is_odd = typicality < np.quantile(typicality, ODD_SHARE, method="lower")
    chosen = [0]
    while len(chosen) < VIEWS:
        likeness = np.where(is_odd, 1, cosines[chosen].max(0))
        if likeness.min() >= NEAR_COPY:
            break
        chosen.append(int(likeness.argmin()))
    return chosen
