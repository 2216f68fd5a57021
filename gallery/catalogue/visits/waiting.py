"""How many visits wait for a name, a curator or a reader. Every screen asks, so each query follows an index."""

from dataclasses import dataclass

from gallery.catalogue.visits.visits import Visits
from gallery.store.record import Record

MOST_COUNTED = 99  # unnamed visits are counted only until there are more than this


@dataclass(frozen=True)
class Waiting:
    """Each is a number of visits."""

    injured: int
    questions: int  # and flags, with the injuries
    unnamed: int
    total: int  # with one person's unread replies; a visit that waits for several things counts once


def count_waiting(record: Record, visits: Visits, sender_id: int | None = None) -> Waiting:
    """In the whole gallery, or of what one person sent."""
    unnamed = record.column(
        """SELECT DISTINCT visit_id FROM sightings
           WHERE cat_id IS NULL AND (?1 IS NULL OR person_id = ?1) LIMIT ?2""",
        sender_id,
        MOST_COUNTED + 1,
    )
    conversations = visits.waiting_conversations(sender_id)
    replied = visits.with_new_reply(sender_id)
    return Waiting(
        injured=sum(said.is_injured for said in conversations.values()),
        questions=len(conversations),
        unnamed=len(unnamed),
        total=len({*unnamed, *conversations, *replied}),
    )
