"""Addresses, coordinates, phone numbers and emails in a table's text. Notes reach every volunteer's phone."""

import re

from gallery.store.names import GAP

STREETS = (
    "street|st|avenue|ave|road|rd|lane|ln|drive|dr|boulevard|blvd|way|court|ct|place|pl|terrace|close|crescent"
    "|circle|cir|trail|trl|highway|hwy|parkway|pkwy|square|alley"
)
PRIVATE = re.compile(
    "|".join(
        [
            r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+",
            r"(?<![\d.])-?\d{1,3}\.\d{4,}°? ?[NSEW]?(?:[,;/ ]+-?\d{1,3}\.\d{4,}°? ?[NSEW]?)?(?![\w.])",
            r"\d{1,3}° ?\d{1,2}['′][\d. ]*[\"″]? ?[NSEW]?",
            r"https?://\S{0,30}(?:maps?[./]|naver\.me|kko\.)\S+",
            # A phone: with its country, with an area code, or seven digits that are no year with a counter.
            r"\+\d[\d ().-]{7,18}\d",
            r"(?<![\d-])(?:0\d{1,4}[ .-]?\d{3,4}[ .-]?\d{4}|0\d{4} \d{6}|0\d(?:[ .]\d\d){4})(?![\d-])",
            r"(?<![\d-])(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-]?)?\d{3}[.-]\d{4}(?![\d-])",
            r"(?<![\d -])\d{3} \d{3} \d{4}(?![\d -])|(?<!\d)[2-9]\d{9}(?!\d)",
            rf"\b\d{{1,6}}[a-z]?,? (?:block )?(?:(?!(?:to|of|on|in|at|by|the|per)\b)[\w'.]+ ){{1,3}}(?:{STREETS})\b\.?",
            r"\b(?:calle|avenida|rua|rue|via) (?:[^\W\d]+ ){1,4}\d+|\b[^\W\d]{1,30}(?:straße|strasse|str\.) \d+",
            r"[가-힣\d]{1,12}(?:로|길) ?\d+(?:번?길 ?\d+)?(?:-\d+)?(?![\w.])",
            r"[가-힣]{1,8}\d?[동리] ?\d+(?:-\d+|번지)|\d+동 ?\d+호",
        ]
    ),
    re.IGNORECASE,
)
MAY_BE_PRIVATE = re.compile(r"[\d@/]")


def without_private(text: str) -> str:
    """With a gap in the place of each, or empty if nothing else is left. The text itself, if it has none."""
    if not (MAY_BE_PRIVATE.search(text) and PRIVATE.search(text)):
        return text
    rest = PRIVATE.sub(GAP, text)
    return rest if any(letter.isalnum() for letter in rest) else ""
