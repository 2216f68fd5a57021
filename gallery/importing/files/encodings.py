"""File names whose bytes come with no word on their encoding."""

import unicodedata
from collections.abc import Sequence

from charset_normalizer import CharsetMatch, from_bytes

WESTERN_IN_A_ZIP = ("cp437", "cp850")
WESTERN_ON_DISK = ("cp1252",)


def decode_names(names: Sequence[bytes], western: Sequence[str]) -> list[str] | None:
    """All names together tell their encoding far better than one short name does. None if nothing fits."""
    encodings = ["utf_8", "cp949", *western]
    joined = b"\0".join(names).replace(b"\n", b" ").replace(b"\0", b"\n")
    readings = from_bytes(
        joined, cp_isolation=encodings, threshold=float("inf"), language_threshold=1, preemptive_behaviour=False
    )
    best = min(readings, key=lambda reading: (not _is_likely(reading), encodings.index(reading.encoding)), default=None)
    return None if best is None else str(best).split("\n")


def printable(name: str) -> str:
    """Without the lone surrogates that stand for unread bytes, which no database or page can hold."""
    return unicodedata.normalize("NFC", name.encode("utf-8", "replace").decode("utf-8"))


def _is_likely(reading: CharsetMatch) -> bool:
    """Western bytes read as CP949 give rare syllables (M걌li), and Korean bytes read as Western give symbols."""
    if reading.encoding == "utf_8":
        return True
    letters = {letter for letter in str(reading) if not letter.isascii()}
    if reading.encoding == "cp949":
        return all(len(letter.encode("euc_kr", "ignore")) == 2 for letter in letters)  # the everyday syllables
    return all(unicodedata.name(letter, "").startswith("LATIN") for letter in letters)
