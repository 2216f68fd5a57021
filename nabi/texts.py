"""Nabi's words in a reader's language. docs/translating.md says how to write a text, and how to translate one."""

from dataclasses import dataclass
from typing import Any

from nabi.labels import Text, label_of
from nabi.locales import DEFAULT_LANGUAGE, translations
from reid_core.terms import Labelled, Sentence, Term
from trainer.recipe import STARTER


@dataclass(frozen=True)
class Texts:
    language: str

    def __call__(self, english: str | Text, plural: str = "", /, *, context: str = "", **values: Any) -> str:
        """The text in this language, with its values filled in. With a `plural`, the value `n` chooses the form."""
        if isinstance(english, Text):
            return self(english.english, english.plural, context=english.context, **values)
        known = translations(self.language)
        if plural:
            n = values["n"]
            text = known.npgettext(context, english, plural, n) if context else known.ngettext(english, plural, n)
        else:
            text = known.pgettext(context, english) if context else known.gettext(english)
        return text.format(**values)

    def label(self, name: str, /, **values: Any) -> str:
        """What people call an enum's member, or a stored field."""
        return self(label_of(name), **values)

    def say(self, words: Sentence | str) -> str:
        """A refusal or another `Sentence` in this language. Plain text is people's own, and stays as it is."""
        if not isinstance(words, Sentence):
            return words
        values = {name: self._value(value) for name, value in words.values.items()}
        return translations(self.language).gettext(words.sentence).format(**values)

    def _value(self, value: object) -> object:
        if isinstance(value, Labelled):
            return self.label(value.name)
        return self.say(value) if isinstance(value, Term) else value

    def chance(self, probability: float) -> str:
        """A whole percentage. Nabi is never certain, so it is never 0% or 100%."""
        t = self
        if probability > 0.99:
            return t("over 99%")
        if probability < 0.01:
            return t("under 1%")
        return f"{probability:.0%}"

    def likelihood(self, probability: float) -> str:
        """A probability in plain words."""
        t = self
        if probability >= 0.9:
            return t("Very likely")
        if probability >= 0.6:
            return t("Likely")
        return t("Possible") if probability >= 0.1 else t("Unlikely")

    def recipe(self, name: str) -> str:
        """A recipe's name as the command takes it, explained where it does not explain itself."""
        t = self
        return t("starter (the head that Nabi ships)") if name == STARTER.name else name


ENGLISH = Texts(DEFAULT_LANGUAGE)
