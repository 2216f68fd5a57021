"""Whether the cats that a photo may show agree about neutering."""

from enum import StrEnum

from gallery.catalogue.care.account import Neutering
from gallery.recognition.identification import Answer

COVERED = 0.95  # the likely cats are the fewest whose probabilities add up to this


class LikelyNeutering(StrEnum):
    ALL = "all"
    NONE = "none"
    DIFFERS = "differs"
    DISPUTED = "disputed"
    PROBABLY = "probably"
    NOT_KNOWN = "not_known"


def neutering_of(answer: Answer) -> LikelyNeutering:
    records = _likely_records(answer)
    if Neutering.DISPUTED in records:
        return LikelyNeutering.DISPUTED
    if Neutering.INTACT in records and records & {Neutering.NEUTERED, Neutering.PROBABLY}:
        return LikelyNeutering.DIFFERS
    if records == {Neutering.NEUTERED}:
        return LikelyNeutering.ALL
    if records == {Neutering.INTACT}:
        return LikelyNeutering.NONE
    return LikelyNeutering.NOT_KNOWN if Neutering.NOT_KNOWN in records else LikelyNeutering.PROBABLY


def _likely_records(answer: Answer) -> set[Neutering]:
    """Nothing is known of a new cat, or of one that is not shown."""
    if answer.new_probability is None:
        return {Neutering.NOT_KNOWN, *(candidate.cat.care.neutering for candidate in answer.candidates)}
    outcomes = [(candidate.probability or 0, candidate.cat.care.neutering) for candidate in answer.candidates]
    outcomes.append((1 - sum(probability for probability, _ in outcomes), Neutering.NOT_KNOWN))
    records: set[Neutering] = set()
    covered = 0.0
    for probability, neutering in sorted(outcomes, key=lambda outcome: outcome[0], reverse=True):
        records.add(neutering)
        covered += probability
        if covered >= COVERED:
            break
    return records
