"""Nabi's own words, where they are written before anyone knows the reader's language."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self


class Sentence:
    """An English sentence that stays apart from its values, so that a page can translate it when it is shown."""

    sentence: str
    values: Mapping[str, object]


class Term(Sentence, str):
    """A few words of Nabi's own, such as "line 3", where people's words may stand too. It reads as its English."""

    @classmethod
    def of(cls, sentence: str, **values: object) -> Self:
        term = cls(sentence.format(**values))
        term.sentence = sentence
        term.values = values
        return term


@dataclass(frozen=True)
class Labelled:
    """A field's name or an enum's member, as a value in a sentence. The command prints it, and a page its label."""

    name: str

    def __str__(self) -> str:
        return str(self.name)
