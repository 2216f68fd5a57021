"""One sighting: its box, date, flag and note."""

from gallery.store.roles import Permission
from nabi.web.handlers import Call, Reply, action, page
from reid_core.box import Box

BACK = "back"  # in place of an address: return to the page before


@page(Permission.IDENTIFY)
def sighting(call: Call, id: int) -> Reply:
    return call.screen("sighting", sighting=call.gallery.sightings.get([id])[0])


@page(Permission.IDENTIFY)
def box(call: Call, id: int, colony: str = "") -> Reply:
    return call.screen("box", sighting=call.gallery.sightings.get([id])[0], colony=colony)


@action(Permission.IDENTIFY)
def rebox(call: Call, sighting: int, box: str) -> Reply:
    change = call.gallery.intake.rebox(sighting, Box.parse(box), call.person)
    return call.notice("saved", change, go=BACK)


@action(Permission.IDENTIFY)
def annotate(call: Call, sighting: list[int], taken_at: str = "", flag: str = "", note: str = "") -> Reply:
    change = call.gallery.labelling.annotate(sighting, call.person, taken_at=taken_at, flag=flag, note=note)
    return call.notice("saved", change)


@action(Permission.IDENTIFY)
def remove(call: Call, sighting: list[int], leave: bool = False) -> Reply:
    change = call.gallery.labelling.remove(sighting, call.person)
    return call.notice("removed", change, go=BACK if leave else None)
