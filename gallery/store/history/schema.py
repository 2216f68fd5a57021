"""How the tables that people change hang together. Merging, deleting, the history and undo all read this."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Link:
    """A column of `table` that holds the id of a row in `parent`."""

    table: str
    column: str
    parent: str


# Only a Change writes to these, so that all their changes can be undone. Of a camera, that is only a new colony.
UNDOABLE = ("colonies", "cats", "names", "merged_cats", "distinct_pairs", "sightings", "messages", "events", "cameras")

# A test compares this list with the foreign keys of the real schema.
LINKS = (
    Link("cats", "colony_id", "colonies"),
    Link("sightings", "colony_id", "colonies"),
    Link("sightings", "cat_id", "cats"),
    Link("cameras", "colony_id", "colonies"),
    Link("events", "left_colony_id", "colonies"),
    Link("events", "cat_id", "cats"),
    Link("names", "cat_id", "cats"),
    Link("merged_cats", "cat_id", "cats"),
    Link("distinct_pairs", "cat_id", "cats"),
    Link("distinct_pairs", "other_id", "cats"),
)

# Nothing depends on a row of these. If it is gone, or what it points at is, an undo leaves it out and is not held up.
DISPENSABLE = ("distinct_pairs", "cameras")

# Columns whose values no two rows of a table may share.
UNIQUE = {"colonies": ("key",), "sightings": ("photo", "box")}


def pointing_at(parent: str) -> list[Link]:
    return [link for link in LINKS if link.parent == parent]


def links_from(table: str) -> list[Link]:
    return [link for link in LINKS if link.table == table]
