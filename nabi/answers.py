"""An answer as JSON, the same from the command and from the HTTP call."""

from typing import Any

from gallery.recognition.identification import Answer, Candidate


def answer_json(answer: Answer) -> dict[str, Any]:
    others = {"other_cats": [answer_json(other) for other in answer.others]} if answer.others else {}
    return {
        "cats_found": answer.cats_found,
        "verdict": answer.verdict,
        "candidates": [_candidate(candidate) for candidate in answer.candidates],
        "new_probability": answer.new_probability,
        "elsewhere": _candidate(answer.elsewhere) if answer.elsewhere else None,
        "advice": answer.advice,
        **others,
    }


def _candidate(candidate: Candidate) -> dict[str, Any]:
    cat = candidate.cat
    return {
        "id": cat.id,
        "name": cat.name,
        "score": candidate.score,
        "probability": candidate.probability,
        "colony": cat.colony,
        "status": cat.details.status,
    }
