"""Nabi's own words, where they stand among people's words in a list or a refusal."""

from typing import Self


class Term(str):
    """Reads as the command prints it. A page looks `key` up in its own language, and fills in `values`."""

    key: str
    values: dict[str, object]

    @classmethod
    def of(cls, text: str, key: str, **values: object) -> Self:
        term = cls(text.format(**values))
        term.key = key
        term.values = values
        return term
