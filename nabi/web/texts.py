"""Each language's texts, and the templates that use them."""

import tomllib
import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from gallery.catalogue.details import CHOICES, RAISED_BY_PEOPLE
from gallery.store.roles import Permission, Role
from reid_core.decision import LEAST_FOR_MATCH
from reid_core.errors import NabiError
from reid_core.findings import NO_COLONY
from reid_core.terms import Term
from trainer.evaluation.results import StoredError
from trainer.recipe import STARTER

FOLDER = Path(__file__).parent
LANGUAGES = ("en", "ko")
DEFAULT_LANGUAGE = "en"
LIKELIHOODS = ((0.9, "odds.very_likely"), (0.6, "odds.likely"), (0.1, "odds.possible"), (0, "odds.unlikely"))


@cache
def catalogue(language: str) -> dict[str, dict[str, str]]:
    """A language's texts by section. Its folder has a file for each subject, and a section may span several."""
    sections: dict[str, dict[str, str]] = {}
    for path in sorted((FOLDER / "locales" / language).glob("*.toml")):
        for section, texts in tomllib.loads(path.read_text("utf-8")).items():
            sections.setdefault(section, {}).update(texts)
    return sections


def address(page: str, /, **values: object) -> str:
    """Where a page is, within the app. Values that are None or empty are left out."""
    query = urlencode({name: value for name, value in values.items() if value not in (None, "")}, doseq=True)
    return f"#/{page}?{query}".rstrip("?")


@dataclass(frozen=True)
class Texts:
    language: str

    @classmethod
    def for_browser(cls, accept_language: str) -> "Texts":
        """The first language in the header that Nabi has, or else English."""
        for wish in accept_language.split(","):
            language = wish.strip()[:2].lower()
            if language in LANGUAGES:
                return cls(language)
        return cls(DEFAULT_LANGUAGE)

    def __call__(self, key: str, /, **values: object) -> str:
        """The text at "section.name". With n=1, "name_one" is taken where the language has it."""
        section, name = key.split(".")
        texts = catalogue(self.language)[section]
        singular = f"{name}_one"
        if values.get("n") == 1 and singular in texts:
            name = singular
        return texts[name].format(**values)

    def error(self, error: NabiError | StoredError) -> str:
        """Refusals are written in English, so the English catalogue has no translations of them."""
        translations = catalogue(self.language).get("errors", {})
        values = {name: self.term(value) for name, value in error.values.items()}
        return translations.get(error.sentence, error.sentence).format(**values)

    def term(self, value: object) -> object:
        """A `Term` in this language, and anything else as it is."""
        if not isinstance(value, Term):
            return value
        return self(value.key, **{name: self.term(part) for name, part in value.values.items()})

    def chance(self, probability: float) -> str:
        """A whole percentage. Nabi is never certain, so it is never 0% or 100%."""
        if probability > 0.99:
            return self("odds.over_99")
        if probability < 0.01:
            return self("odds.under_1")
        return f"{probability:.0%}"

    def likelihood(self, probability: float) -> str:
        """A probability in plain words."""
        return self(next(key for least, key in LIKELIHOODS if probability >= least))

    def recipe(self, name: str) -> str:
        """A recipe's name as the command takes it, explained where it does not explain itself."""
        return self("training.starter") if name == STARTER.name else name

    def render(self, template: str, /, **context: Any) -> str:
        return _templates(self).get_template(f"{template}.html").render(context)


@cache
def _templates(texts: Texts) -> Environment:
    templates = Environment(
        loader=FileSystemLoader(FOLDER / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(
        t=texts,
        to=address,
        Role=Role,
        Permission=Permission,
        CHOICES=CHOICES,
        RAISED_BY_PEOPLE=RAISED_BY_PEOPLE,
        NO_COLONY=NO_COLONY,
        LEAST_FOR_MATCH=LEAST_FOR_MATCH,
    )
    templates.filters["crc"] = _checksum
    return templates


def _checksum(value: object) -> int:
    return zlib.crc32(str(value).encode())
