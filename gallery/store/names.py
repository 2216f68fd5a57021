"""How the names of cats, colonies and people are tidied and compared."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from reid_core.errors import NabiError

GAP = "[…]"  # stays in an erased text's place, so that no name or message is left empty
DROPPED_MARKS = str.maketrans('.,:/_-"', " " * 7, "'’*")
LONGEST_NAME = 100
LONGEST_TEXT = 50_000  # far above what the page takes, since merges join notes
CONTROL_CODES = [*range(0x00, 0x09), *range(0x0E, 0x1C), 0x7F]  # all but those that count as white space
ZERO_WIDTH = [0x200B, 0x2060, 0xFEFF]  # but not the joiner, which emoji need
DIRECTION_OVERRIDES = range(0x202A, 0x202F)
INVISIBLE = dict.fromkeys([*CONTROL_CODES, *ZERO_WIDTH, *DIRECTION_OVERRIDES])  # str.translate drops these


def tidy_name(text: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", text.translate(INVISIBLE)).split())
    if not name:
        raise NabiError("A name is needed.")
    if len(name) > LONGEST_NAME:
        raise NabiError("A name can have at most {limit} characters.", limit=LONGEST_NAME)
    return name


@lru_cache(maxsize=4096)
def name_key(text: str) -> str:
    """Two spellings with one key are the same name."""
    if text.isascii() and text.isprintable():
        return " ".join(text.lower().split())
    return " ".join(unicodedata.normalize("NFKC", text.translate(INVISIBLE)).casefold().split())


@lru_cache(maxsize=4096)
def loose_key(name: str) -> str:
    """A name's key without the marks that a folder's name often drops, so "Mr Whiskers" finds "Mr. Whiskers"."""
    key = name_key(name)
    return " ".join(key.translate(DROPPED_MARKS).split()) or key


def search_key(text: str | None) -> str:
    """A name's key without its accents, so that "ecaille" finds "Écaille"."""
    letters = unicodedata.normalize("NFD", name_key(text or ""))
    return unicodedata.normalize("NFC", "".join(letter for letter in letters if not unicodedata.combining(letter)))


def number_key(text: str | None) -> str:
    """A microchip's number without the separators that clinics write, or the ".0" that a spreadsheet adds."""
    return re.sub(r"[.,]00?$|[\s.,*\-]", "", name_key(text or ""))


def tidy_text(text: str) -> str | None:
    if len(text) > LONGEST_TEXT:
        raise NabiError("A note can have at most {limit} characters.", limit=LONGEST_TEXT)
    return "\n".join(unicodedata.normalize("NFC", text.translate(INVISIBLE)).strip().splitlines()) or None


def joined_notes(*notes: str | None) -> str | None:
    """One under the other, each once."""
    return "\n".join(dict.fromkeys(filter(None, notes))) or None


def as_erased(text: str, stored: Iterable[str | None]) -> str:
    """The stored text that this one became by an erasure, if there is one. Else the text itself."""
    for kept in filter(None, stored):
        if GAP in kept and _fits_around_gaps(text, kept.split(GAP)):
            return kept
    return text


def _fits_around_gaps(text: str, pieces: list[str]) -> bool:
    first, *middle, last = pieces
    if not text.startswith(first):
        return False
    rest = text.removeprefix(first)
    for piece in middle:
        if piece not in rest:
            return False
        rest = rest[rest.index(piece) + len(piece) :]
    return rest.endswith(last)
