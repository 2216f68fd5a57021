"""Whether the cats that a photo may show agree about neutering."""

from enum import StrEnum

from gallery.catalogue.details import YesNo
from gallery.recognition.identification import Answer

COVERED = 0.95  # the likely cats are the fewest whose probabilities add up to this


class Neutering(StrEnum):
    ALL = "all"
    NONE = "none"
    DIFFERS = "differs"
    NOT_KNOWN = "not_known"


def neutering_of(answer: Answer) -> Neutering:
    records = _likely_records(answer)
    if records >= {YesNo.YES, YesNo.NO}:
        return Neutering.DIFFERS
    if records == {YesNo.YES}:
        return Neutering.ALL
    if records == {YesNo.NO}:
        return Neutering.NONE
    return Neutering.NOT_KNOWN


def _likely_records(answer: Answer) -> set[YesNo | None]:
    """None stands for a cat with nothing on record, and for a new cat or one that is not shown."""
    if answer.new_probability is None:
        return {None, *(candidate.cat.details.neutered for candidate in answer.offered)}
    outcomes = [(candidate.probability or 0, candidate.cat.details.neutered) for candidate in answer.offered]
    outcomes.append((1 - sum(probability for probability, _ in outcomes), None))
    records: set[YesNo | None] = set()
    covered = 0.0
    for probability, neutered in sorted(outcomes, key=lambda outcome: outcome[0], reverse=True):
        records.add(neutered)
        covered += probability
        if covered >= COVERED:
            break
    return records
