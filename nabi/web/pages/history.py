"""Who did what, the undo, and a person's own page."""

from gallery.catalogue import sightings
from gallery.store.history import PAGE
from gallery.store.roles import Permission
from nabi.web.handlers import Call, Reply, action, page


@page(Permission.IDENTIFY)
def history(call: Call, cat: int | None = None, who: int | None = None, page: int = 0) -> Reply:
    entries = call.gallery.history(call.person, cat_id=cat, person_id=who, page=page)
    return call.screen(
        "history", entries=entries, filters={"cat": cat, "who": who}, page=page, more=len(entries) == PAGE
    )


@action(Permission.IDENTIFY)
def undo(call: Call, change: int) -> Reply:
    call.gallery.undo(change, call.person)
    return call.notice("undone")


@page(Permission.IDENTIFY)
def mine(call: Call, page: int = 0) -> Reply:
    own = call.gallery.sightings.by_person(call.person.id, page)
    return call.screen("mine", sightings=own, page=page, more=len(own) == sightings.PAGE)
