"""Draws the templates in a reader's language."""

import zlib
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from gallery.catalogue.care.events import EventKind
from gallery.catalogue.care.report import Figure
from gallery.catalogue.details import CHOICES, RAISED_BY_PEOPLE, stored_detail
from gallery.catalogue.visits.sightings import Sighting
from gallery.importing.plan import by_cause
from gallery.recognition.observations import contradicting
from gallery.store.photos import View
from gallery.store.roles import Permission, Role
from nabi import labels
from nabi.texts import Texts
from reid_core.findings import NO_COLONY
from reid_core.images.box import Box

FOLDER = Path(__file__).parent


def address(page: str, /, **values: object) -> str:
    """Where a page is, within the app. Values that are None or empty are left out."""
    query = urlencode({name: value for name, value in values.items() if value not in (None, "")}, doseq=True)
    return f"#/{page}?{query}".rstrip("?")


def render(texts: Texts, template: str, /, **context: Any) -> str:
    return _templates(texts).get_template(f"{template}.html").render(context)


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
        labels=labels,
        stored_detail=stored_detail,
        by_cause=by_cause,
        contradicting=contradicting,
        EventKind=EventKind,
        Figure=Figure,
        Role=Role,
        Permission=Permission,
        CHOICES=CHOICES,
        RAISED_BY_PEOPLE=RAISED_BY_PEOPLE,
        NO_COLONY=NO_COLONY,
    )
    templates.filters.update(picture=_picture, thumbnail=_thumbnail, enlarged=_enlarged)
    return templates


def _picture(sighting_id: int, view: str = View.THUMBNAIL, box: Box | None = None) -> str:
    """The box goes into the address, so that the browser does not show its cached crop after the box has moved."""
    return f"/picture/{sighting_id}/{view}" + (f"?box={zlib.crc32(str(box).encode())}" if box else "")


def _thumbnail(sighting: Sighting) -> str:
    return _picture(sighting.id, box=sighting.box)


def _enlarged(thumbnail: str) -> str:
    """The address of the same cat, with more pixels and its surroundings. A picture that is not stored has none."""
    return thumbnail.replace(View.THUMBNAIL, View.AROUND) if thumbnail.startswith("/") else thumbnail
