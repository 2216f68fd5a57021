"""The scorer's figures over several shuffles of the cats, from stored features, before and after a run.

    NABI_STARTERS=STARTERS python -m benchmarks.verdicts PHOTOS street --galleries DIR

STARTERS is what `benchmarks.fit_starters --without street` wrote. The run is a whitening, which is what goes live on
these sets. Every cat is expected alike, as it is when photos have no date.
"""

import argparse
import json
from collections.abc import Iterator
from itertools import compress
from pathlib import Path

import numpy as np

from benchmarks.photo_sets.galleries import SETS, imported
from benchmarks.photo_sets.scoring import FOLDS, Marked, calibration_error, figures_of, split
from benchmarks.replay.tables import print_table
from gallery.recognition.first_judge import fitted, sample_of
from reid_core.decision import decide
from reid_core.findings import NO_COLONY, Collection, Search, frames_that_count
from reid_core.matching.head import Head
from reid_core.matching.judge import USUAL_NEW_RATE, Judge
from reid_core.matching.starter import Starter, references_of
from reid_core.matching.verdict import Rule
from reid_core.networks.backbones import DEFAULT, REGISTRY
from trainer.dataset import Dataset, load_dataset
from trainer.recipe import WHITENING
from trainer.report import calibrated
from trainer.study import Study

SHUFFLES = 4
SURE = 0.9
DRAWS = 100  # of what a perfect judge would have met
Model = tuple[Head, Judge | None]


def folds_of(data: Dataset, shuffle: int, shots: int) -> Iterator[tuple[Dataset, list[Dataset]]]:
    """What is enrolled, and the visits to ask about."""
    chance = np.random.default_rng(shuffle)
    cats = [
        [np.flatnonzero(data.visits == visit) for visit in chance.permutation(np.unique(data.visits[data.cats == cat]))]
        for cat in chance.permutation(np.unique(data.cats))
    ]
    for number in range(FOLDS):
        enrolled, asked = split(cats, number, shots)
        yield data.take(np.sort(np.concatenate(enrolled))), [data.take(visit) for visit in asked]


def before_a_run(enrolled: Dataset, starter: Starter) -> Model:
    sample = enrolled.take(sample_of(enrolled.ids, enrolled.cats))
    vectors, references = starter.head(sample.features), references_of(starter, starter.head)
    return starter.head, fitted(starter.judge, sample.who, vectors, references, head_has_seen_them=False)


def after_a_run(enrolled: Dataset, starter: Starter) -> Model:
    study = Study(enrolled)
    return study.fit_on_all(WHITENING), calibrated(study, WHITENING, Rule()).calibration.judge


def answers(enrolled: Dataset, asked: list[Dataset], model: Model) -> Iterator[Marked]:
    """Each visit photo by photo with no colony, and then whole in its colony."""
    head, judge = model
    vectors = head(enrolled.features)
    collection = Collection(vectors.__getitem__, references_of(enrolled.starter, head), enrolled.who.roster())
    for visit in asked:
        photos = [("photo", [row], NO_COLONY) for row in range(len(visit))]
        for way, rows, colony in [*photos, ("visit", frames_that_count(visit.cat_found), visit.colonies[0])]:
            queries = head(visit.features[rows])
            search = Search(queries, queries @ vectors.T, enrolled.cats, collection)
            decision = decide(search.findings(colony, cat_found=any(visit.cat_found[rows])), judge, Rule())
            yield {
                "way": way,
                "truth": int(visit.cats[0]),
                "known": visit.cats[0] in enrolled.cats,
                "verdict": decision.verdict,
                "candidates": [{"name": one.cat, "probability": one.probability} for one in decision.suggestions],
            }


def further_figures(marked: list[Marked]) -> dict[str, float | None]:
    """How often a first cat at 90% or more is right, and the calibration error that chance alone would give."""
    known = np.array([answer["known"] for answer in marked])
    weights = np.where(known, (1 - USUAL_NEW_RATE) / known.sum(), USUAL_NEW_RATE / (~known).sum())
    said = np.array([answer["candidates"][0]["probability"] for answer in marked])
    right = np.array([answer["candidates"][0]["name"] == answer["truth"] for answer in marked])
    errors = []
    for draw in np.random.default_rng(0).random((DRAWS, len(marked))) < said:
        perfect = [
            answer | {"truth": answer["candidates"][0]["name"] if is_right else None}
            for answer, is_right in zip(marked, draw, strict=True)
        ]
        errors.append(calibration_error(list(compress(perfect, known)), list(compress(perfect, ~known))) or 0)
    sure = said >= SURE
    return {
        "perfect_error": float(np.mean(errors)),
        "sure_and_right": 100 * np.average(right[sure], weights=weights[sure]) if sure.any() else None,
    }


def row_of(by_shuffle: list[list[Marked]], way: str) -> dict[str, str]:
    own = [[answer for answer in marked if answer["way"] == way] for marked in by_shuffle]
    figures = [figures_of(marked) | further_figures(marked) for marked in own]
    return {name: f"{np.nanmean(np.array([one[name] for one in figures], float)):.1f}" for name in figures[0]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photos", type=Path, help="the folder that benchmarks.fetch_photos filled")
    parser.add_argument("set", choices=SETS)
    parser.add_argument("--galleries", type=Path, required=True, help="the sets' features are kept here between runs")
    parser.add_argument("--shots", type=int, default=0, help="as for benchmarks.score")
    parser.add_argument("--backbone", choices=REGISTRY, default=DEFAULT)
    parser.add_argument("--answers", type=Path, help="a file in which to save every answer, as JSON")
    args = parser.parse_args()
    table, backbone = args.photos / args.set / "photos.csv", REGISTRY[args.backbone]
    data = load_dataset(imported(table, args.galleries / backbone.name / args.set, backbone))
    if (starter := data.starter) is None:
        parser.error(f"{backbone.name} has no starter")
    marked = {
        stage.__name__: [
            [
                answer
                for enrolled, asked in folds_of(data, shuffle, args.shots)
                for answer in answers(enrolled, asked, stage(enrolled, starter))
            ]
            for shuffle in range(SHUFFLES)
        ]
        for stage in (after_a_run, before_a_run)
    }
    if args.answers:
        args.answers.write_text(json.dumps(marked), encoding="utf-8")
    rows = [{"": f"{stage}, {way}"} | row_of(marked[stage], way) for stage in marked for way in ("photo", "visit")]
    print_table([list(rows[0]), *(list(row.values()) for row in rows)])


if __name__ == "__main__":
    main()
