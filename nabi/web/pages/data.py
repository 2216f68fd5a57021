"""Data: backup, restore, check and purge."""

from pathlib import Path

from gallery.maintenance.backup.ledger import Ledger
from gallery.store.roles import Permission
from nabi.web.handlers import Call, Reply, action, page
from reid_core.errors import NabiError


@page(Permission.MANAGE_DATA)
def data(call: Call) -> Reply:
    last_backup = Ledger(call.gallery.folder).last_backup()
    return call.screen("data", last_backup=last_backup, purgeable=call.gallery.purgeable())


def _backup_folder(call: Call, folder: str) -> Path:
    """NABI_BACKUP where it is set, and else the folder that was typed."""
    if call.host.backup:
        return call.host.backup
    if not folder.strip():
        raise NabiError("Name the backup's folder.")
    return Path(folder.strip()).expanduser()


@action(Permission.MANAGE_DATA, slow=True)
def back_up(call: Call, folder: str = "") -> Reply:
    call.gallery.back_up(_backup_folder(call, folder), call.person, may_claim=not call.host.backup)
    return call.notice("backed_up")


@action(Permission.MANAGE_DATA, slow=True)
def restore_beside(call: Call, folder: str = "") -> Reply:
    restored = call.gallery.restore_beside(_backup_folder(call, folder), call.person)
    return call.screen("restored", restored=restored, folder=restored.folder)


@action(Permission.MANAGE_DATA, slow=True)
def check(call: Call) -> Reply:
    return call.screen("checkup", checkup=call.gallery.check(call.person))


@action(Permission.MANAGE_DATA, slow=True)
def purge(call: Call) -> Reply:
    return call.notice("purged", n=call.gallery.purge(call.person))
