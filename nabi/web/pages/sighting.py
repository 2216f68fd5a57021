"""One sighting: its box, date and colony, and its visit's conversation."""

from gallery.catalogue.details import Flag
from gallery.store.roles import Permission
from nabi.web.handlers import Call, Reply, action, page
from nabi.web.pages.identify import answer_address, within_batch
from nabi.web.rendering import address
from reid_core.images.box import Box


@page(Permission.IDENTIFY)
def sighting(call: Call, id: int, batch: list[str]) -> Reply:
    gallery = call.gallery
    (shown,) = gallery.sightings.get([id])
    visit = gallery.visits.get(shown.visit_id)
    gallery.conversations.mark_read(visit.conversation, call.person)
    same_cat = [one.id for one in visit.sightings if one.cat_id == shown.cat_id]
    return call.screen(
        "identify/sighting",
        sighting=shown,
        visit=visit,
        colonies=gallery.colonies.all(),
        batch=batch,
        visits_answer=answer_address(within_batch(batch, [same_cat])),
        photos_answer=answer_address(within_batch(batch, [[id]])),
    )


@page(Permission.IDENTIFY)
def box(call: Call, id: int, batch: list[str]) -> Reply:
    (shown,) = call.gallery.sightings.get([id])
    return call.screen("identify/box", sighting=shown, visit=call.gallery.visits.get(shown.visit_id), batch=batch)


@action(Permission.IDENTIFY, slow=True)
def rebox(call: Call, sighting: int, box: str) -> Reply:
    change = call.gallery.uploading.rebox(sighting, Box.parse(box), call.person)
    return call.notice("Saved.", change, go=address("sighting", id=sighting), back=True)


@action(Permission.IDENTIFY)
def annotate(call: Call, sighting: int, only_this: bool = False) -> Reply:
    """The page sends only the fields that were changed."""
    return call.notice(
        "Saved.", call.gallery.circumstances.correct(sighting, call.fields, call.person, only_this=only_this)
    )


@action(Permission.IDENTIFY)
def ask(call: Call, visit: int, text: str = "") -> Reply:
    return call.notice(
        "Sent. A curator will answer under Me.", call.gallery.conversations.ask(visit, text, call.person)
    )


@action(Permission.IDENTIFY)
def tell(call: Call, visit: int, text: str = "", flag: Flag | None = None) -> Reply:
    change = call.gallery.conversations.tell(visit, text, call.person, flag)
    return call.notice("Sent. A curator will answer under Me.", change) if flag else call.notice("Saved.", change)


@action(Permission.IDENTIFY)
def withdraw_flag(call: Call, visit: int, withdrawn: Flag) -> Reply:
    return call.notice("Saved.", call.gallery.conversations.withdraw(visit, withdrawn, call.person))


@action(Permission.IDENTIFY)
def remove(call: Call, sighting: list[int], leave: bool = False) -> Reply:
    change = call.gallery.labelling.remove(sighting, call.person)
    return call.notice("Removed.", change, go=address("mine") if leave else None, back=leave)
