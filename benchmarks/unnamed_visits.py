"""What unnamed visits teach a gallery with few names: `python -m benchmarks.unnamed_visits GALLERY...`.

Each GALLERY holds a set with its names, as `benchmarks.replay --galleries` leaves it. A replay meets this stage only
once, so here many small galleries are drawn. Half of the visits lie unnamed, and the first judge answers.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.replay.tables import print_table
from gallery.gallery import Gallery
from gallery.recognition.first_judge import fitted
from reid_core.decision import decide
from reid_core.findings import Collection, Search
from reid_core.matching.head import Head
from reid_core.matching.row_groups import places_within
from reid_core.matching.starter import Starter, references_of
from reid_core.matching.verdict import Rule, Verdict
from trainer.dataset import Dataset, load_dataset
from trainer.fitting import fit
from trainer.recipe import WHITENING

ALBUMS = 4
GALLERIES_AN_ALBUM = 5
NAMED_VISITS = 8
STAND_IN_PHOTOS = 2
FIGURES = ["Known", "First", "Right `match`", "Called `unknown`", "Strangers", "Matched", "Called `unknown`"]


def with_stand_in_visits(data: Dataset) -> Dataset:
    """In a set of single photos, a few photos of one cat stand in for a visit. The rows come cat by cat."""
    if np.median(np.bincount(data.visits)) > 1:
        return data
    places = places_within(np.unique(data.cats, return_counts=True)[1])
    return replace(data, visits=np.cumsum(places % STAND_IN_PHOTOS == 0))


def answers(data: Dataset, starter: Starter, head: Head, named: np.ndarray, asked: np.ndarray) -> Iterator[list[bool]]:
    """For each of the `asked` visits, in its colony, which of FIGURES it counts in."""
    enrolled = data.take(np.isin(data.visits, named))
    vectors = head(enrolled.features)
    collection = Collection(vectors.__getitem__, references_of(starter, head), enrolled.who.roster())
    judge = fitted(
        starter.judge, enrolled.who, vectors, collection.references, head_has_seen_them=head is not starter.head
    )
    for number in asked:
        visit = data.take(data.visits == number)
        queries = head(visit.features)
        search = Search(queries, queries @ vectors.T, enrolled.cats, collection)
        decision = decide(search.findings(int(visit.colonies[0]), cat_found=True), judge, Rule())
        known, first = visit.cats[0] in enrolled.cats, decision.suggestions[0].cat == visit.cats[0]
        match, unknown = decision.verdict == Verdict.MATCH, decision.verdict == Verdict.UNKNOWN
        new = not known
        yield [known, first, first and match, known and unknown, new, new and match, new and unknown]


def table_of(data: Dataset, starter: Starter) -> list[list[str]]:
    chance = np.random.default_rng(0)
    counted: dict[tuple[str, str], list[list[bool]]] = {}
    for _ in range(ALBUMS):
        album, later = np.array_split(chance.permutation(np.unique(data.visits)), 2)
        several_photos = np.bincount(data.visits)[data.visits] > 1
        unnamed = data.take(np.isin(data.visits, album) & several_photos)
        heads = {"starter": starter.head, "unnamed visits": fit(replace(unnamed, cats=-1 - unnamed.visits), WHITENING)}
        for _ in range(GALLERIES_AN_ALBUM):
            named, rest = np.split(chance.permutation(album), [NAMED_VISITS])
            for which, asked in (("in the album", rest), ("later", later)):
                for name, head in heads.items():
                    counted.setdefault((which, name), []).extend(answers(data, starter, head, named, asked))
    return [["Visits", "Head", *FIGURES], *([*row, *map(str, np.sum(own, 0))] for row, own in counted.items())]


def main() -> None:
    for folder in sys.argv[1:]:
        data = with_stand_in_visits(load_dataset(Gallery(folder)))
        if data.starter is None:
            raise SystemExit(f"The backbone of {folder} has no starter.")
        print_table(table_of(data, data.starter))


if __name__ == "__main__":
    main()
