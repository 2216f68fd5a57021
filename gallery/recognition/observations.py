"""Which of the things that a person can see in the street would contradict a cat's record.

A fact that is not recorded, or that Nabi cannot read, contradicts nothing.
"""

import re
from enum import StrEnum

from gallery.catalogue.details import Details, EarTip
from gallery.store.names import search_key


class Ear(StrEnum):
    """It has no side, because left and right are easily confused when a cat faces you."""

    TIPPED = "tipped"
    WHOLE = "whole"


class Coat(StrEnum):
    TABBY = "tabby"
    GINGER = "ginger"
    BLACK = "black"
    GREY = "grey"
    CALICO = "calico"
    WHITE = "white"


# A coat is free text. English words count whole, and Korean ones also inside a longer word.
COAT_WORDS = {
    Coat.TABBY: r"\b(tabby|striped|stripes|mackerel|torbie)\b|고등어|태비|줄무늬",
    Coat.GINGER: r"\b(ginger|orange|red|marmalade|yellow|cream)\b|치즈|노랑|노란|주황",
    Coat.BLACK: r"\b(black|tuxedo)\b|검정|검은|까만|까망|블랙|턱시도|젖소",
    Coat.GREY: r"\b(grey|gray|blue|silver)\b|회색|그레이",
    Coat.CALICO: r"\b(calico|tortie|tortoiseshell|torbie|tricolou?r)\b|삼색|카오스",
    Coat.WHITE: r"\bwhite\b|흰|하양|하얀|화이트|백색|젖소",
}
ONLY_WHITE = r"(all |pure |solid |올 ?)?(white|흰색|하양|하얀색|화이트|백색)"
DOUBT = r"\b(not|no|maybe)\b|\?|아님|아니|아닌"
# What else a person may fairly call a cat of each coat.
ALSO_CALLED = {
    Coat.TABBY: {Coat.GINGER, Coat.GREY},
    Coat.GINGER: {Coat.TABBY},
    Coat.GREY: {Coat.TABBY},
}


def contradicting(details: Details) -> list[Ear | Coat]:
    ears, coats = _possible_ears(details.ear_tip), _possible_coats(details.coat)
    return [*(ear for ear in Ear if ear not in ears), *(coat for coat in Coat if coat not in coats)]


def _possible_ears(ear_tip: EarTip | None) -> set[Ear]:
    if ear_tip is None:
        return set(Ear)
    return {Ear.WHOLE if ear_tip == EarTip.NONE else Ear.TIPPED}


def _possible_coats(recorded: str | None) -> set[Coat]:
    text = search_key(recorded)
    named = {coat for coat, words in COAT_WORDS.items() if re.search(words, text)}
    # "White chin" says nothing about the rest of the cat.
    only_a_patch = named == {Coat.WHITE} and not re.fullmatch(ONLY_WHITE, text)
    if not named or only_a_patch or re.search(DOUBT, text):
        return set(Coat)
    possible = named.union(*(ALSO_CALLED.get(coat, set()) for coat in named))
    if Coat.GINGER in named and named & {Coat.BLACK, Coat.GREY}:
        possible.add(Coat.CALICO)
    return possible
