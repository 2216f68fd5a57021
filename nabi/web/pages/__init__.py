"""One module a page. Importing this package registers every handler."""

from nabi.web.pages import (
    cats,
    curating,
    data,
    history,
    identify,
    importing,
    inbox,
    joining,
    kept,
    people,
    plans,
    review,
    sighting,
)

__all__ = [
    "cats",
    "curating",
    "data",
    "history",
    "identify",
    "importing",
    "inbox",
    "joining",
    "kept",
    "people",
    "plans",
    "review",
    "sighting",
]
