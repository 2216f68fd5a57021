"""The scorer's figures, in percent, from answers whose truth is known."""

import math
from collections.abc import Callable, Sequence
from typing import Any

STRANGER_SHARE = 0.2  # calibration is judged as if one question in five were about a new cat
BANDS = 5

# A line of `nabi identify --json`, with the cat's name as `truth`, and whether it was enrolled as `known`.
Marked = dict[str, Any]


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
