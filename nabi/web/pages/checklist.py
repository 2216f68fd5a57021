"""What a new admin has yet to set up. Each step is read from the gallery, so nobody ticks one by hand."""

from dataclasses import astuple, dataclass

from gallery.gallery import Gallery
from gallery.maintenance.backup.ledger import Ledger
from gallery.store.roles import Person
from nabi.reach import Reach

DISMISSED = "checklist_dismissed"


@dataclass(frozen=True)
class Checklist:
    address: bool
    backup: bool
    colonies: bool
    roster: bool
    invitations: bool


def open_checklist(gallery: Gallery, admin: Person, reach: Reach) -> Checklist | None:
    """None once every step is done, or an admin has dismissed the list."""
    if gallery.record.setting(DISMISSED):
        return None
    checklist = Checklist(
        address=reach in (Reach.PUBLIC, Reach.TEMPORARY),
        backup=Ledger(gallery.folder).newest() is not None,
        colonies=bool(gallery.colonies.all()),
        roster=gallery.cats.count() > 0,
        invitations=len(gallery.people.all()) > 1 or gallery.joining.link(admin) is not None,
    )
    return None if all(astuple(checklist)) else checklist


def dismiss(gallery: Gallery) -> None:
    with gallery.record.transaction():
        gallery.record.set_setting(DISMISSED, True)
