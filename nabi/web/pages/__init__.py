"""One module for each group of screens. Importing this package registers every handler."""

from nabi.web.pages import (  # noqa: F401
    attention,
    cameras,
    care,
    cats,
    curating,
    data,
    history,
    identify,
    importing,
    people,
    plans,
    reports,
    review,
    sighting,
)
