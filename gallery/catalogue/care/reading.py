"""Reading cats' accounts from the record. A cat may have been seen thousands of times, and few of those matter."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from itertools import pairwise

from gallery.catalogue.care.account import Account
from gallery.catalogue.care.events import SELECT, Event, EventKind, event_of, in_order
from gallery.catalogue.care.places import Traces
from gallery.catalogue.care.trappings import OPENING
from gallery.catalogue.details import stored_detail
from gallery.store.clock import Clock
from gallery.store.record import LISTED, Record, listed
from reid_core.findings import NO_COLONY

# Ids of events, for a list of cats. SQLite uses the index `care_by_cat` only where the kind is written out.
CARE = "SELECT id FROM events WHERE kind != 'seen' AND cat_id IN (SELECT value FROM json_each(?1))"
SEEN = "SELECT id FROM events WHERE cat_id = value AND kind = 'seen' AND day NOT NULL"
FIRST_AND_LAST_SEEN = f"""SELECT ({SEEN} ORDER BY day) FROM json_each(?1)
    UNION SELECT ({SEEN} ORDER BY day DESC) FROM json_each(?1)"""
ALL_SEEN = "SELECT id FROM events WHERE kind = 'seen' AND day NOT NULL AND cat_id IN (SELECT value FROM json_each(?2))"
TRACES = f"""SELECT id, ear_tip, coalesce(colony_id, {NO_COLONY}), added_at,
    (SELECT substr(min(seen_at), 1, 10) FROM sightings WHERE cat_id = c.id),
    (SELECT substr(max(seen_at), 1, 10) FROM sightings WHERE cat_id = c.id)
    FROM cats c WHERE id IN {LISTED}"""
PHOTO_DAYS = f"""SELECT DISTINCT cat_id, substr(seen_at, 1, 10) FROM sightings
    WHERE cat_id IN {LISTED} AND seen_at NOT NULL"""
# Every curator's screen counts the disputed cats, so this passes over those that cannot be. Accounts judge the rest.
MAY_BE_DISPUTED = """SELECT DISTINCT cat_id FROM events e WHERE kind != 'seen' AND (
    kind = 'intact' AND (
        EXISTS (SELECT 1 FROM events n WHERE n.cat_id = e.cat_id AND n.kind = 'neutered'
                AND coalesce(n.day < e.day, n.day IS NULL))
        OR day NOT NULL AND (SELECT ear_tip != 'none' FROM cats WHERE id = e.cat_id))
    OR kind = 'died' AND coalesce(day, substr(recorded_at, 1, 10)) < max(
        coalesce((SELECT max(day) FROM events WHERE cat_id = e.cat_id), ''),
        coalesce((SELECT max(seen_at) FROM sightings WHERE cat_id = e.cat_id), '')))"""


def accounts_of(record: Record, clock: Clock, cat_ids: Iterable[int]) -> dict[int, Account]:
    """Good for today's state and for the report. An earlier day's stage in a trapping needs every sighting."""
    ids = listed(cat_ids)
    events: dict[int, list[Event]] = defaultdict(list)
    photo_days: dict[int, set[str]] = defaultdict(set)
    with record.transaction(write=False):
        for row in record.all(f"{SELECT} WHERE e.id IN ({CARE})", ids):
            events[row["cat_id"]].append(event_of(row))
        in_full = listed(cat_id for cat_id, own in events.items() if _needs_every_sighting(own))
        for row in record.all(f"{SELECT} WHERE e.id IN ({FIRST_AND_LAST_SEEN} UNION {ALL_SEEN})", ids, in_full):
            events[row["cat_id"]].append(event_of(row))
        for cat_id, day in record.all(PHOTO_DAYS, in_full):
            photo_days[cat_id].add(day)
        cats = record.all(TRACES, ids)
        zone, today = clock.zone, clock.now().date().isoformat()
    accounts = {}
    for cat_id, ear_tip, colony, added_at, *first_and_last in cats:
        days = sorted(photo_days[cat_id].union(filter(None, first_and_last)))
        added_on = datetime.fromisoformat(added_at).astimezone(zone).date().isoformat()
        traces = Traces(days, stored_detail("ear_tip", ear_tip), colony, added_on)
        accounts[cat_id] = Account(events[cat_id], traces, today)
    return accounts


def _needs_every_sighting(events: list[Event]) -> bool:
    """Any of them may be a missing cat's return, or part one trapping from the next."""
    kinds = [event.kind for event in in_order(events) if event.kind in (*OPENING, EventKind.MISSING)]
    is_trapped_while_held = any(
        before != EventKind.RELEASED and kind == EventKind.TRAPPED for before, kind in pairwise(kinds)
    )
    return is_trapped_while_held or EventKind.MISSING in kinds
