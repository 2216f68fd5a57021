"""Data: backup, restore, check, purge, erase and the time zone."""

from dataclasses import replace
from pathlib import Path

from gallery.maintenance.backup.ledger import Ledger
from gallery.store.files import is_on_one_disk
from gallery.store.names import tidy_name
from gallery.store.roles import Permission
from gallery.store.settings import time_zones
from nabi.web.handlers import Call, Reply, action, page
from reid_core.errors import NabiError


@page(Permission.MANAGE_DATA)
def data(call: Call) -> Reply:
    ledger = Ledger(call.gallery.folder)
    return call.screen(
        "admin/data",
        last_backup=ledger.newest(),
        last_folder=ledger.newest_folder(),
        is_on_own_disk=is_on_one_disk(Path(ledger.newest_folder()), call.gallery.folder),
        purgeable=call.gallery.purgeable(),
        settings=call.gallery.settings,
        time_zones=sorted(time_zones()),
    )


def _with_warnings(call: Call, reply: Reply, warnings: list[NabiError]) -> Reply:
    return replace(reply, warnings=[call.texts.say(warning) for warning in warnings])


def typed_folder(text: str) -> Path:
    """Windows' “Copy as path” puts quotes around it."""
    path = Path(text.strip().strip('"')).expanduser()
    if not path.is_absolute():
        raise NabiError("Give the folder's full path, such as /media/usb/nabi or E:\\nabi.")
    return path


def _backup_folder(call: Call, folder: str) -> Path:
    """NABI_BACKUP where it is set, and else the folder that was typed."""
    return call.host.backup or typed_folder(folder)


@action(Permission.MANAGE_DATA, slow=True)
def back_up(call: Call, folder: str = "") -> Reply:
    backed_up = call.gallery.back_up(_backup_folder(call, folder), call.person, may_claim=not call.host.backup)
    if backed_up.warnings:
        return _with_warnings(call, call.notice("The backup is written, but it is not complete."), backed_up.warnings)
    if backed_up.is_on_own_disk:
        return call.notice("The backup is written and verified, but it is on the same disk as the gallery.")
    return call.notice("The backup is written and verified.")


@action(Permission.MANAGE_DATA, slow=True)
def restore_beside(call: Call, folder: str = "") -> Reply:
    restored = call.gallery.restore_beside(_backup_folder(call, folder), call.person)
    return call.screen("admin/restored", restored=restored)


@action(Permission.MANAGE_DATA)
def dismiss_start_warnings(call: Call) -> Reply:
    call.site.start_warnings.clear()
    return Reply()


@action(Permission.MANAGE_DATA, slow=True)
def check(call: Call) -> Reply:
    return call.screen("admin/checkup", checkup=call.gallery.check(call.person))


@action(Permission.MANAGE_DATA, slow=True)
def purge(call: Call) -> Reply:
    return call.notice("Photos purged: {n}.", n=call.gallery.purge(call.person))


@action(Permission.MANAGE_DATA, slow=True)
def erase(call: Call, text: str) -> Reply:
    erased = call.gallery.erase(text, call.person)
    return _with_warnings(call, call.notice("Places that held the text: {n}.", n=erased.places), erased.warnings)


@action(Permission.MANAGE_DATA)
def set_time_zone(call: Call, time_zone: str | None) -> Reply:
    call.gallery.change_settings(call.person, time_zone=time_zone)
    return call.notice("Saved.")


@action(Permission.MANAGE_DATA)
def set_group_name(call: Call, name: str = "") -> Reply:
    call.gallery.change_settings(call.person, group_name=tidy_name(name) if name.strip() else None)
    return call.notice("Saved.")
