"""Cameras: the folders that the server watches."""

from gallery.store.roles import Permission
from nabi.web.handlers import Call, Reply, action, page
from nabi.web.pages.data import typed_folder
from reid_core.errors import NabiError


@page(Permission.MANAGE_DATA)
def cameras(call: Call) -> Reply:
    gallery = call.gallery
    return call.screen(
        "admin/cameras",
        cameras=gallery.cameras.all(),
        bad_files=gallery.receiving.ledger.bad_files,
        colonies=gallery.colonies.all(),
    )


@action(Permission.MANAGE_DATA)
def add_camera(call: Call, folder: str, colony_id: str = "") -> Reply:
    colony = call.gallery.colonies.chosen(colony_id)
    if colony is None:
        raise NabiError("A camera needs a colony.")
    call.gallery.clock.adopt(call.fields.get("_zone", ""))
    call.gallery.cameras.add(typed_folder(folder), colony, call.person)
    return call.notice("Nabi is watching the folder. Its cats will appear under Review.")


@action(Permission.MANAGE_DATA)
def remove_camera(call: Call, camera: int) -> Reply:
    call.gallery.cameras.remove(camera, call.person)
    return call.notice("Removed.")
