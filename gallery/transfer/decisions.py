"""What a person has changed in an import's plan."""

from dataclasses import dataclass, field

from gallery.transfer.choices import NOTHING_CHOSEN, Choices


@dataclass(frozen=True)
class Decisions:
    choices: Choices = NOTHING_CHOSEN  # the source obeys these when it is opened
    colony: str = ""  # for the photos that have none, and for the new cats that have none
    namesakes: dict[str, str] = field(default_factory=dict)  # by the key of a group of rows, as in namesakes.py


NOTHING_DECIDED = Decisions()
