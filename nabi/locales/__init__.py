"""The languages. Each but English is one gettext file in this folder, such as ko.po or pt_BR.po."""

import io
import logging
import re
from functools import cache
from gettext import GNUTranslations, NullTranslations
from pathlib import Path
from string import Formatter

from babel import negotiate_locale
from babel.messages.catalog import Catalog, Message
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po

FOLDER = Path(__file__).parent
DEFAULT_LANGUAGE = "en"
LANGUAGE_TAG = r"[a-z]{2,3}(?:-[A-Za-z0-9]{2,8})*"  # as browsers write it: pt-BR for pt_BR.po

log = logging.getLogger(__name__)


def languages() -> list[str]:
    return [DEFAULT_LANGUAGE, *_files(FOLDER)]


def browser_language(accept_language: str) -> str:
    """The first language in the header that Nabi has, or else English."""
    wishes = [wish.partition(";")[0].strip().replace("_", "-") for wish in accept_language.split(",")]
    offered = {tag.lower(): tag for tag in languages()}
    regional = {tag.partition("-")[0]: tag for tag in offered}  # a wish for pt takes pt-BR where that is all there is
    found = negotiate_locale(wishes, offered, sep="-", aliases=regional)
    return offered[found.lower()] if found else DEFAULT_LANGUAGE


def translations(language: str) -> NullTranslations:
    """What it lacks comes back in English."""
    path = _files(FOLDER).get(language)
    return _compiled(path) if path else NullTranslations()


def read_catalogue(path: Path) -> Catalog:
    with path.open("rb") as file:
        return read_po(file, ignore_obsolete=True)


def is_translated(message: Message) -> bool:
    return not message.fuzzy and all(_forms(message.string))


def keeps_placeholders(message: Message) -> bool:
    """A plural form may leave out {n}, as in "one cat"."""
    wanted = _placeholders(_forms(message.id)[-1])
    needed = wanted - _placeholders("{n}") if message.pluralizable else wanted
    try:
        return all(needed <= _placeholders(form) <= wanted for form in _forms(message.string))
    except ValueError:  # a stray brace
        return False


@cache
def _files(folder: Path) -> dict[str, Path]:
    files = {path.stem.replace("_", "-"): path for path in sorted(folder.glob("*.po"))}
    return {tag: path for tag, path in files.items() if re.fullmatch(LANGUAGE_TAG, tag) and tag != DEFAULT_LANGUAGE}


@cache
def _compiled(path: Path) -> NullTranslations:
    """In memory, so that nobody has a step to run. A translator's slip costs a text or a language, never a page."""
    try:
        catalogue = read_catalogue(path)
        for message in list(catalogue):
            if message.id and not (is_translated(message) and keeps_placeholders(message)):
                catalogue.delete(message.id, message.context)
        compiled = io.BytesIO()
        write_mo(compiled, catalogue)
        return GNUTranslations(io.BytesIO(compiled.getvalue()))
    except (OSError, ValueError, LookupError) as error:
        log.warning("%s cannot be read, so its readers get English: %s", path.name, error)
        return NullTranslations()


def _forms(text: str | tuple[str, ...] | list[str] | None) -> list[str]:
    return list(text) if isinstance(text, tuple | list) else [text or ""]


def _placeholders(text: str) -> set[tuple[str | None, ...]]:
    """With their formats, since {n:.1%} fails on a value that {n} takes."""
    return {tuple(placeholder) for _, *placeholder in Formatter().parse(text) if placeholder[0] is not None}
