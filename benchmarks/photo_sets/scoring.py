"""Splitting a labelled photo set into what is enrolled and what is asked about, and scoring the answers in percent."""

import csv
import math
import random
import shutil
import uuid
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

FOLDS = 3  # each cat is a stranger in one of them
STRANGER_VISITS = 2  # asked about, without `shots`
MOST_VISITS_ASKED = 5  # of one cat, with `shots`
COLUMNS = ("file", "cat", "colony", "visit", "taken_at")
# What a question gives away, in each of the two ways of asking.
ASKED_COLUMNS = {"photo": ("file",), "visit": ("file", "colony", "visit")}

Row = dict[str, str]
Visit = list[Row]
AnyVisit = TypeVar("AnyVisit")

STRANGER_SHARE = 0.2  # calibration is judged as if one question in five were about a new cat
BANDS = 5

# A line of `nabi identify --json`, with the cat's name as `truth`, and whether it was enrolled as `known`.
Marked = dict[str, Any]


@dataclass(frozen=True)
class Fold:
    number: int
    gallery: Path  # the table to import
    questions: dict[str, Path]  # the table to identify, by the way of asking
    counts: dict[str, int]  # of the answers that each table should get
    known: frozenset[str]  # the enrolled cats
    asked: dict[str, Row]  # the set's own row, by the disguised file

    def marked(self, answer: dict[str, Any]) -> Marked:
        """One line of `nabi identify --json`, with the truth beside it."""
        rows = [self.asked[file] for file in answer["files"]]
        cat = rows[0]["cat"]
        files = sorted(row["file"] for row in rows)
        return answer | {"files": files, "fold": self.number, "truth": cat, "known": cat in self.known}


def visits_by_cat(folder: Path) -> list[list[Visit]]:
    """Cats in the order of their names, and visits in that of photos.csv."""
    cats: dict[str, dict[str, Visit]] = defaultdict(lambda: defaultdict(list))
    for row in read_table(folder / "photos.csv"):
        cats[row["cat"]][row["visit"]].append(row | {"file": str(folder.resolve() / row["file"])})
    return [list(cats[name].values()) for name in sorted(cats)]


def split(cats: Sequence[list[AnyVisit]], fold: int, shots: int = 0) -> tuple[list[AnyVisit], list[AnyVisit]]:
    """The visits to enrol, and those to ask about. No visit is cut in two, since its frames are near copies."""
    enrolled: list[AnyVisit] = []
    asked: list[AnyVisit] = []
    for position, own in enumerate(cats):
        turn = (fold - position) % FOLDS
        # Each turn starts at another visit, so that the folds ask different questions.
        start = (turn * max(shots, 1)) % len(own)
        visits = own[start:] + own[:start]
        if turn == 0:
            asked += visits[: MOST_VISITS_ASKED if shots else STRANGER_VISITS]
        elif shots:
            enrolled += visits[:shots]
            asked += visits[shots:][:MOST_VISITS_ASKED]
        elif len(visits) > 1:
            asked.append(visits[0])
            enrolled += visits[1:]
        else:
            enrolled += visits
    return enrolled, asked


def write_fold(folder: Path, number: int, shots: int, work: Path) -> Fold:
    """Questions are copied into `work` under random names, so that neither a file nor a visit names its cat."""
    enrolled, asked = split(visits_by_cat(folder), number, shots)
    disguised, originals = [], {}
    for visit in asked:
        label = uuid.uuid4().hex
        for row in visit:
            copy = str(work / f"{uuid.uuid4().hex}{Path(row['file']).suffix}")
            shutil.copyfile(row["file"], copy)
            disguised.append(row | {"file": copy, "visit": label})
            originals[copy] = row
    return Fold(
        number=number,
        gallery=_write_shuffled(work / "gallery.csv", [row for visit in enrolled for row in visit], COLUMNS),
        questions={way: _write_shuffled(work / f"{way}.csv", disguised, told) for way, told in ASKED_COLUMNS.items()},
        counts={"photo": len(disguised), "visit": len(asked)},
        known=frozenset(visit[0]["cat"] for visit in enrolled),
        asked=originals,
    )


def _write_shuffled(path: Path, rows: list[Row], columns: Sequence[str]) -> Path:
    """The order says nothing about the cats, and is the same in every run."""
    rows = list(rows)
    random.Random(path.name).shuffle(rows)
    write_table(path, rows, columns)
    return path


def read_table(path: Path) -> list[Row]:
    with path.open(encoding="utf-8", newline="") as table:
        return list(csv.DictReader(table))


def write_table(path: Path, rows: Sequence[Row], columns: Sequence[str]) -> None:
    with path.open("w", encoding="utf-8", newline="") as table:
        writer = csv.DictWriter(table, columns, extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def figures_of(answers: Sequence[Marked]) -> dict[str, float | None]:
    known = [answer for answer in answers if answer["known"]]
    strangers = [answer for answer in answers if not answer["known"]]
    return {
        "known_count": len(known),
        "stranger_count": len(strangers),
        "top1": _percent(known, _is_right),
        "top5": _percent(known, lambda answer: _is_right(answer, within=5)),
        "right_match": _percent(known, lambda answer: _is_match(answer) and _is_right(answer)),
        "wrong_match": _percent(known, lambda answer: _is_match(answer) and not _is_right(answer)),
        "known_called_unknown": _percent(known, _is_unknown),
        "stranger_matched": _percent(strangers, _is_match),
        "stranger_called_unknown": _percent(strangers, _is_unknown),
        "calibration_error": calibration_error(known, strangers),
    }


def calibration_error(known: Sequence[Marked], strangers: Sequence[Marked]) -> float | None:
    """The mean gap, over bands of probability, between what the first candidate was given and how often it was right.

    None if a first candidate has no probability.
    """
    overconfidence = [0.0] * BANDS
    for answers, share in ((known, 1 - STRANGER_SHARE), (strangers, STRANGER_SHARE)):
        for answer in answers:
            if not answer["candidates"]:
                continue
            probability = answer["candidates"][0].get("probability")
            if probability is None:
                return None
            band = min(int(probability * BANDS), BANDS - 1)
            overconfidence[band] += (probability - _is_right(answer)) * share / len(answers)
    return round(100 * sum(abs(gap) for gap in overconfidence), 1)


def _percent(answers: Sequence[Marked], holds: Callable[[Marked], bool]) -> float:
    if not answers:
        return math.nan
    return round(100 * sum(map(holds, answers)) / len(answers), 1)


def _is_right(answer: Marked, within: int = 1) -> bool:
    return any(candidate["name"] == answer["truth"] for candidate in answer["candidates"][:within])


def _is_match(answer: Marked) -> bool:
    return answer["verdict"] == "match"


def _is_unknown(answer: Marked) -> bool:
    return answer["verdict"] == "unknown"
