"""A curator who knows every cat names a whole set in Pending: `python -m benchmarks.curator SET/photos.csv`.

The set is imported with its times and colonies, in a shuffled order, and with no names. A decision is one tap or key:
a name, a tick or an untick. Finding a cat that is not among the five counts as one more.
Runs happen when the server would start them.
"""

import csv
import random
import sys
from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from gallery.gallery import Gallery
from gallery.importing.sources import Item, Source
from gallery.recognition.review.inbox import Group, Offer
from gallery.store.roles import OPERATOR
from trainer.execution import run_now
from trainer.jobs import background

Truth = dict[int, str]  # each sighting's cat


@dataclass
class Decisions:
    names: int = 0
    searches: int = 0
    unticks: int = 0  # of photos that stray into another cat's visit
    toggles: int = 0  # of offered groups that came ticked wrongly
    sifting: int = 0

    @property
    def total(self) -> int:
        return sum(vars(self).values())


def import_unnamed(gallery: Gallery, table: Path) -> Truth:
    with table.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    random.Random(0).shuffle(rows)
    reads = [partial(Path.read_bytes, table.parent / row["file"]) for row in rows]
    cells = [{"colony": row["colony"], "taken_at": row["taken_at"]} for row in rows]
    gallery.import_from(Source([Item(str(place), cells[place], read) for place, read in enumerate(reads)]))
    cat_of_photo = {gallery.intake.known(read()): row["cat"] for row, read in zip(rows, reads, strict=True)}
    return {sighting.id: cat_of_photo[sighting.photo] for sighting in gallery.sightings.all()}


def visits_and_strays(gallery: Gallery, truth: Truth) -> tuple[int, int]:
    """How many visits there are, and how many photos are in one that is mostly another cat's."""
    visits: dict[int, Counter[str]] = {}
    for sighting in gallery.sightings.all():
        visits.setdefault(sighting.visit_id, Counter())[truth[sighting.id]] += 1
    return len(visits), sum(cats.total() - max(cats.values()) for cats in visits.values())


class Curator:
    def __init__(self, gallery: Gallery, truth: Truth) -> None:
        self.gallery = gallery
        self.truth = truth
        self.made = Decisions()

    def name_all(self) -> Decisions:
        if frames := self.gallery.inbox.empty_frames():  # every photo of these sets shows a cat
            self.gallery.labelling.sift([], frames, OPERATOR)
            self.made.sifting = len(frames) + 1
        while self.gallery.sightings.count_pending():
            if order := background.due(self.gallery):
                run_now(self.gallery, order)
            page = self.gallery.inbox.page()
            self._name(page.groups[0], page.offers)
        return self.made

    def _name(self, group: Group, offers: list[Offer]) -> None:
        ((name, _),) = Counter(self.truth[one] for one in group.ids).most_common(1)
        ticked = [one for one in group.ids if self.truth[one] == name]
        self.made.names += 1
        self.made.unticks += len(group.ids) - len(ticked)
        known = self.gallery.cats.named(name)
        if not known:
            self.gallery.labelling.name_new(ticked, name, OPERATOR)
            return
        self.made.searches += name not in [candidate.cat.name for candidate in group.answer.candidates]
        declined: list[int] = []
        for offer in offers if group.answer.candidates[0].cat.name == name else []:
            is_right = {self.truth[one] for one in offer.group.ids} == {name}
            (ticked if is_right else declined).extend(offer.group.ids)
            self.made.toggles += not is_right
        self.gallery.labelling.name(ticked, known[0].id, OPERATOR, declined)


def main() -> None:
    for table in map(Path, sys.argv[1:]):
        with TemporaryDirectory() as scratch:
            gallery = Gallery(scratch)
            truth = import_unnamed(gallery, table)
            visits, strays = visits_and_strays(gallery, truth)
            print(f"{table.parent.name}: {len(truth)} photos in {visits} visits, {strays} in another cat's")
            made = Curator(gallery, truth).name_all()
            print(f"  {made.total / len(truth):.2f} decisions a photo, for {gallery.cats.count()} cats: {made}")


if __name__ == "__main__":
    main()
