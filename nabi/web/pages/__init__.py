"""One module a page. Importing this package registers every handler."""

from nabi.web.pages import (
    care,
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
    reports,
    review,
    sighting,
)

__all__ = [
    "care",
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
    "reports",
    "review",
    "sighting",
]
