"""Who did what, the undo, and a person's own page."""

from gallery.catalogue.visits import visits
from gallery.store.history.entries import PAGE, entries_by_id
from gallery.store.roles import Permission
from nabi.web.handlers import Call, Reply, action, page


@page(Permission.IDENTIFY)
def history(call: Call, cat: int | None = None, who: int | None = None, page: int = 0) -> Reply:
    entries = call.gallery.history(call.person, cat_id=cat, person_id=who, page=page)
    return call.screen(
        "cats/history", entries=entries, filters={"cat": cat, "who": who}, page=page, more=len(entries) == PAGE
    )


@action(Permission.IDENTIFY)
def undo(call: Call, change: int) -> Reply:
    undone = call.gallery.undo(change, call.person)
    (entry,) = entries_by_id(call.gallery.record, [undone.id or 0])
    return call.notice("Undone.") if entry.takes_back else call.notice("Done again.")


@action(Permission.IDENTIFY, slow=True)
def take_back(call: Call, action_id: str) -> Reply:
    """An action that may or may not have arrived. If it has, it is undone, and if not, it can no longer take effect."""
    gallery = call.gallery
    first = call.once(action_id, Reply, slow=True)
    for entry in entries_by_id(gallery.record, [first.undo or 0]):
        if entry.undoable:
            gallery.undo(entry.id, call.person)
    return Reply()


@page(Permission.IDENTIFY)
def mine(call: Call, page: int = 0) -> Reply:
    own = call.gallery.visits.sent_by(call.person.id, page)
    return call.screen("identify/mine", visits=own, page=page, more=len(own) == visits.PAGE)
