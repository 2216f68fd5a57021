"""A replay's answers, as Markdown tables."""

from collections.abc import Iterable

import numpy as np

from benchmarks.replay.volunteer import Question
from reid_core.matching.verdict import Verdict

STAGES = ("first third", "second third", "last third")
BANDS = 5  # of probability, in which it is compared with how often it came true


def share(hits: Iterable[bool]) -> float | None:
    """In percent; None where there is nothing to count."""
    counted = list(hits)
    return 100 * sum(counted) / len(counted) if counted else None


def is_right(question: Question) -> bool:
    return question.shown[:1] == [question.cat]


def is_called(question: Question, verdict: Verdict) -> bool:
    return question.answer.verdict == verdict


def calibration_gap(questions: list[Question]) -> float | None:
    """The mean gap, in points, between the first cat's probability and how often that cat was right."""
    rated = [(one.answer.candidates[0].probability, is_right(one)) for one in questions if one.shown]
    pairs = [(probability, right) for probability, right in rated if probability is not None]
    if not pairs:
        return None
    probabilities, right = np.array(pairs).T
    bands = np.minimum(probabilities * BANDS, BANDS - 1).astype(int)
    return 100 * float(np.abs(np.bincount(bands, probabilities - right)).sum()) / len(pairs)


def figures(questions: list[Question]) -> dict[str, float | None]:
    known = [one for one in questions if not one.is_new]
    strangers = [one for one in questions if one.is_new]
    return {
        "Visits": len(questions),
        "New cats": share(one.is_new for one in questions),
        "Top-1": share(map(is_right, known)),
        "Top-5": share(one.cat in one.shown for one in known),
        "Right `match`": share(is_called(one, Verdict.MATCH) and is_right(one) for one in known),
        "Wrong `match`": share(is_called(one, Verdict.MATCH) and not is_right(one) for one in known),
        "Strangers matched": share(is_called(one, Verdict.MATCH) for one in strangers),
        "Known, called `unknown`": share(is_called(one, Verdict.UNKNOWN) for one in known),
        "Strangers called `unknown`": share(is_called(one, Verdict.UNKNOWN) for one in strangers),
        "`unknown` was right": share(one.is_new for one in questions if is_called(one, Verdict.UNKNOWN)),
        "Calibration gap": calibration_gap(questions),
    }


def growth_table(questions: list[Question]) -> list[list[str]]:
    parts = np.array_split(np.arange(len(questions)), len(STAGES))
    stages = {stage: [questions[place] for place in part] for stage, part in zip(STAGES, parts, strict=True)}
    stages["all"] = questions
    if len({one.lay_unnamed for one in questions}) > 1:
        stages["lay unnamed"] = [one for one in questions if one.lay_unnamed]
        stages["sent later"] = [one for one in questions if not one.lay_unnamed]
    rows = [[stage, *map(_whole, figures(own).values())] for stage, own in stages.items()]
    return [["", *figures(questions)], *rows]


def recent_cats_table(questions: list[Question]) -> list[list[str]]:
    """Whether cats that the head has not been fitted on outscore the others, or trail them."""
    after_a_run = [one for one in questions if one.learnt_from]
    table = [["Enrolled", "Asked about", "Top-1", "Share of the gallery", "Share of wrong first places"]]
    for name, is_recent in (("since the last run", True), ("before it", False)):
        asked = [one for one in after_a_run if not one.is_new and (one.cat in one.recent_cats) == is_recent]
        wrong = [one for one in after_a_run if not is_right(one)]
        recent_shares = [len(one.recent_cats) / one.cats for one in wrong]
        of_gallery = [100 * (part if is_recent else 1 - part) for part in recent_shares]
        row = [
            len(asked),
            share(map(is_right, asked)),
            float(np.mean(of_gallery)) if wrong else None,
            share((one.shown[0] in one.recent_cats) == is_recent for one in wrong),
        ]
        table.append([name, *map(_whole, row)])
    return table


def _whole(figure: float | None) -> str:
    return "" if figure is None else f"{figure:.0f}"


def print_table(table: list[list[str]]) -> None:
    heading, *rows = table
    for row in (heading, ["---"] * len(heading), *rows):
        print("|", " | ".join(row), "|")
    print(flush=True)
