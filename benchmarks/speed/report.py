"""The colony report, for a large group: 5,000 cats in 25 colonies, each with two years of events."""

import random
from datetime import date, timedelta
from pathlib import Path

from benchmarks.driving import Client, server_process
from benchmarks.speed.timing import milliseconds, print_row
from gallery.catalogue.care.events import EventKind
from gallery.gallery import Gallery
from gallery.store.history.changes import changing
from gallery.store.history.entries import Action
from gallery.store.roles import OPERATOR, Role

CATS = 5000
COLONIES = 25
DAYS = 730
TIMES = 5
# How many of each a cat has, on average.
EVENTS = {
    EventKind.SEEN: 20,
    EventKind.TRAPPED: 0.7,
    EventKind.NEUTERED: 0.7,
    EventKind.VACCINATED: 1,
    EventKind.RELEASED: 0.7,
    EventKind.TREATED: 0.3,
    EventKind.MISSING: 0.1,
    EventKind.ADOPTED: 0.1,
    EventKind.DIED: 0.05,
}


def fill(gallery: Gallery) -> None:
    chance = random.Random(0)
    with changing(gallery.record, Action.IMPORT, OPERATOR) as change:
        colonies = [gallery.colonies.ensure(change, f"Colony {number}") for number in range(COLONIES)]
        for number in range(CATS):
            cat_id = gallery.cats.add(change, f"Cat {number}", chance.choice(colonies))
            for kind, mean in EVENTS.items():
                for _ in range(int(mean + chance.random())):
                    day = (date.today() - timedelta(days=chance.randrange(1, DAYS))).isoformat()
                    gallery.record.insert("events", cat_id=cat_id, kind=kind, day=day, recorded_at=f"{day}T12:00:00")


def report(folder: Path) -> None:
    gallery = Gallery(folder)
    fill(gallery)
    start = (date.today() - timedelta(days=DAYS)).isoformat()
    with server_process(folder) as server:
        client = Client(server.url).join(gallery, "Reader", Role.VOLUNTEER)
        works = {
            "the report of all colonies": lambda: client.call("page_colony_report", start=start),
            "its workbook": lambda: client.get("/report.xlsx", params={"start": start}).raise_for_status(),
            "one colony's page": lambda: client.call("page_colony", id=1),
            "its trapping day": lambda: client.call("page_trapping", id=1),
            "the cats that are not neutered": lambda: client.call("page_cats", show="not_neutered"),
        }
        for name, work in works.items():
            print_row(f"{CATS:,} cats: {name}", f"{milliseconds(work, TIMES):,.0f} ms")
