"""A curator who knows every cat works through Pending: `python -m benchmarks.curator SET/photos.csv`.

By default the set is an album. It is imported with its times and colonies, in a shuffled order, and with no names.
With `--known N`, each cat's first N visits are named, and the others arrive unnamed, a night's worth at a time.

A decision is one tap or key: a name, a tick or an untick. Finding a cat that is not among the five counts as one more.
Runs happen, and guesses are renewed, as a server would have it.
"""

import argparse
import random
from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.photo_sets.scoring import Row, read_table
from gallery.gallery import Gallery
from gallery.importing.sources import Item, Source
from gallery.recognition.review.guesses import UnnamedVisit
from gallery.recognition.review.inbox import Group
from gallery.store.roles import OPERATOR
from nabi.web.upkeep import GUESSES_A_TICK
from trainer.execution import run_now
from trainer.jobs import background

VISITS_A_NIGHT = 30


@dataclass
class Decisions:
    names: int = 0
    searches: int = 0
    unticks: int = 0  # of photos that stray into another cat's visit
    toggles: int = 0  # of a group's visits that came ticked or unticked wrongly
    sifting: int = 0

    @property
    def total(self) -> int:
        return sum(vars(self).values())


class Curator:
    def __init__(self, gallery: Gallery, folder: Path) -> None:
        self.gallery = gallery
        self.folder = folder
        self.truth: dict[int, str] = {}  # each sighting's cat
        self.made = Decisions()
        self.were_right: list[bool] = []  # each visit that came ticked under a known cat's name
        self.strangers_fitted: list[bool] = []  # each visit that came with a stranger

    def bring(self, rows: list[Row], columns: tuple[str, ...]) -> None:
        """Import these photos, with only these of their cells."""
        reads = [partial(Path.read_bytes, self.folder / row["file"]) for row in rows]
        cells = [{column: row[column] for column in columns} for row in rows]
        self.gallery.import_from(Source([Item(str(place), cells[place], read) for place, read in enumerate(reads)]))
        for row, read in zip(rows, reads, strict=True):
            sightings = self.gallery.sightings.in_photo(self.gallery.intake.known(read()) or "")
            self.truth |= {sighting.id: row["cat"] for sighting in sightings}

    def name_all(self) -> None:
        gallery = self.gallery
        if frames := gallery.inbox.empty_frames():  # every photo of these sets shows a cat
            gallery.labelling.sift([], frames, OPERATOR)
            self.made.sifting += len(frames) + 1
        while gallery.sightings.count_pending():
            if order := background.due(gallery):
                run_now(gallery, order)
            gallery.guesses.renew(GUESSES_A_TICK)
            self._name(gallery.inbox.page().groups[0])

    def _cat_of(self, visit: UnnamedVisit) -> str:
        return Counter(self.truth[one] for one in visit.ids).most_common(1)[0][0]

    def _name(self, group: Group) -> None:
        name, shown_as = self._cat_of(group.lead), group.likeliest and group.likeliest.cat.name
        ticked = [one for one in group.lead.ids if self.truth[one] == name]
        declined = [one for one in group.lead.ids if one not in ticked]
        self.made.names += 1
        self.made.unticks += len(group.lead.ids) - len(ticked)
        if shown_as:
            self.were_right.append(shown_as == name)
        for offer in group.others if shown_as in (None, name) else []:
            is_right = {self.truth[one] for one in offer.visit.ids} == {name}
            self.made.toggles += is_right != offer.proposed
            if is_right:
                ticked += offer.visit.ids
            elif offer.proposed:
                declined += offer.visit.ids
            if offer.proposed:
                (self.were_right if shown_as else self.strangers_fitted).append(is_right)
        if known := self.gallery.cats.named(name):
            self.made.searches += name not in [candidate.cat.name for candidate in group.lead.answer.candidates]
            self.gallery.labelling.name(ticked, known[0].id, OPERATOR, declined)
        else:
            self.gallery.labelling.name_new(ticked, name, OPERATOR, declined=declined)


def album(curator: Curator, rows: list[Row]) -> str:
    curator.bring(random.Random(0).sample(rows, len(rows)), ("colony", "taken_at"))
    visits: dict[int, Counter[str]] = {}
    for sighting in curator.gallery.sightings.all():
        visits.setdefault(sighting.visit_id, Counter())[curator.truth[sighting.id]] += 1
    strays = sum(cats.total() - max(cats.values()) for cats in visits.values())
    curator.name_all()
    decisions = curator.made.total / len(rows)
    return f"{len(rows)} photos in {len(visits)} visits, {strays} in another cat's; {decisions:.2f} decisions a photo"


def mornings(curator: Curator, rows: list[Row], known: int, visits_a_night: int) -> str:
    """Undated visits come in a shuffled order."""
    by_visit: dict[str, list[Row]] = {}
    for row in sorted(random.Random(0).sample(rows, len(rows)), key=lambda row: row["taken_at"]):
        by_visit.setdefault(row["visit"] or row["file"], []).append(row)
    met: Counter[str] = Counter()
    named: list[Row] = []
    later = []
    for visit in by_visit.values():
        met[visit[0]["cat"]] += 1
        if met[visit[0]["cat"]] <= known:
            named += visit
        else:
            later.append(visit)
    curator.bring(named, ("cat", "colony", "visit", "taken_at"))
    fewest = 0
    for start in range(0, len(later), visits_a_night):
        night = [row for visit in later[start : start + visits_a_night] for row in visit]
        curator.bring(night, ("colony", "visit", "taken_at"))
        curator.name_all()
        fewest += len({row["cat"] for row in night})
    return (
        f"{len(later)} visits, {visits_a_night} a night; {curator.made.total / len(later):.2f} decisions a visit, "
        f"where one tap a cat would be {fewest / len(later):.2f}"
    )


def _wrong(verdicts: list[bool]) -> str:
    return f"{verdicts.count(False)} of {len(verdicts)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", type=Path)
    parser.add_argument("--known", type=int, default=0, help="how many visits of each cat are named at the start")
    parser.add_argument("--night", type=int, default=VISITS_A_NIGHT, help="how many visits arrive at once")
    args = parser.parse_args()
    rows = read_table(args.table)
    with TemporaryDirectory() as scratch:
        curator = Curator(Gallery(scratch), args.table.parent)
        result = mornings(curator, rows, args.known, args.night) if args.known else album(curator, rows)
    print(f"{args.table.parent.name}: {result}\n  {curator.made}")
    print(f"  Wrong in cats' groups: {_wrong(curator.were_right)}; in strangers': {_wrong(curator.strangers_fitted)}")


if __name__ == "__main__":
    main()
