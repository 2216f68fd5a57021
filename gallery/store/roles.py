"""Who is acting, and what they may do."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from enum import Enum, StrEnum, auto

from gallery.store.consent import Consent
from gallery.store.history.versions import Version
from reid_core.errors import NabiError


class Role(StrEnum):
    """Each role includes the one before."""

    VOLUNTEER = "volunteer"
    CURATOR = "curator"
    ADMIN = "admin"


class Permission(Enum):
    """Services, pages and templates ask for these. Only LOWEST_ROLE says who has them."""

    IDENTIFY = auto()  # send photos, name pending sightings, look at cats, and change what is one's own
    CURATE = auto()  # review, and change cats, colonies and anyone's sightings
    MANAGE_PEOPLE = auto()
    MANAGE_DATA = auto()  # import, export, back up, restore, check and purge
    TRAIN = auto()  # start runs, put models live, and change the settings


LOWEST_ROLE = {
    Permission.IDENTIFY: Role.VOLUNTEER,
    Permission.CURATE: Role.CURATOR,
    Permission.MANAGE_PEOPLE: Role.ADMIN,
    Permission.MANAGE_DATA: Role.ADMIN,
    Permission.TRAIN: Role.ADMIN,
}


class NotAllowed(NabiError):
    def __init__(self) -> None:
        super().__init__("Your role does not allow this.")


@dataclass(frozen=True)
class Person:
    id: int | None
    name: str
    role: Role
    # These belong to one action: the gallery as the person's page showed it, when they tapped, and their answers.
    seen: Version | None = field(default=None, compare=False)
    tapped_at: str | None = field(default=None, compare=False)  # in UTC
    agreed: frozenset[Consent] = field(default=frozenset(), compare=False)

    def having_seen(self, version: Version | None) -> "Person":
        return replace(self, seen=version)

    def tapping_at(self, moment: datetime | None) -> "Person":
        return replace(self, tapped_at=moment.astimezone(UTC).isoformat(timespec="milliseconds") if moment else None)

    def agreeing(self, *answers: Consent) -> "Person":
        return replace(self, agreed=self.agreed | set(answers))

    def may(self, permission: Permission) -> bool:
        order = list(Role)
        return order.index(self.role) >= order.index(LOWEST_ROLE[permission])

    def may_change(self, owner_id: int | None) -> bool:
        """Volunteers change their own sightings and actions. Curators change anyone's."""
        return owner_id == self.id or self.may(Permission.CURATE)

    def require(self, permission: Permission) -> None:
        if not self.may(permission):
            raise NotAllowed

    def require_owner(self, owner_id: int | None) -> None:
        if not self.may_change(owner_id):
            raise NotAllowed


# Whoever can run the command can read the data folder, so needs no sign-in.
# A program cannot be asked, so it is taken at its word, except where that would confuse two cats or delete one.
OPERATOR = Person(None, "", Role.ADMIN).agreeing(
    Consent.KEEP_EMPTY_CAT,
    Consent.STILL_HELD,
    Consent.AFTER_DEATH,
    Consent.WIDE_UNDO,
    Consent.NEW_TOKEN,
    Consent.OTHER_BACKBONE,
    Consent.NEW_BACKUP,
)
