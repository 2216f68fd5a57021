"""Who did what, the undo, and a person's own page."""

from gallery.catalogue import sightings
from gallery.store.history import PAGE
from gallery.store.roles import Role
from nabi.web.handlers import Call, Reply, action, page


@page(Role.VOLUNTEER)
def history(call: Call, cat: int | None = None, who: int | None = None, page: int = 0) -> Reply:
    """A cat's history is open to all. The gallery's, and other people's, is for curators."""
    if cat is None:
        call.person.must_own(who)
    entries = call.gallery.history(cat_id=cat, person_id=who, page=page)
    return call.screen(
        "history", entries=entries, filters={"cat": cat, "who": who}, page=page, more=len(entries) == PAGE
    )


@action(Role.VOLUNTEER)
def undo(call: Call, change: int) -> Reply:
    call.gallery.undo(change, call.person)
    return call.notice("undone")


@page(Role.VOLUNTEER)
def mine(call: Call, page: int = 0) -> Reply:
    own = call.gallery.sightings.by_person(call.person.id, page)
    return call.screen("mine", sightings=own, page=page, more=len(own) == sightings.PAGE)
