"""The kinds of head. They stand apart from `head.py`, so that the command's help needs no NumPy."""

from enum import StrEnum


class HeadKind(StrEnum):
    NONE = "none"
    STARTER = "starter"
    WHITENING = "whitening"
    PROJECTION = "projection"
