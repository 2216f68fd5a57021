"""A cat's events as a line of text, or drawn at random. A story is a list of kinds, each with its day or None."""

from hypothesis import strategies as st

from gallery.catalogue.care.events import EventKind

# Few and close, so that events often share a day, a month or a trapping.
DAYS = ["2025-04-30", "2025-05-01", "2025-05-02", "2025-05-09", "2025-05-31", "2025-06-20", "2026-01-01", "2026-01-03"]
SPANS = [None, "2025", "2025-05", "2026-01"]

_kinds = st.sampled_from([kind for kind in EventKind if kind != EventKind.MOVED])
stories = st.lists(st.tuples(_kinds, st.sampled_from(DAYS + SPANS)), max_size=8)


def told(text):
    """From "trapped 2026-01-01, neutered 2026-01, adopted"."""
    events = [event.partition(" ") for event in text.split(", ")]
    return [(EventKind(kind), day or None) for kind, _, day in events]
