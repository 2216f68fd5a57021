"""Who is acting, and what they may do."""

from dataclasses import dataclass
from enum import StrEnum

from reid_core.errors import NabiError


class Role(StrEnum):
    """Each role includes the one before."""

    VOLUNTEER = "volunteer"
    CURATOR = "curator"
    ADMIN = "admin"


class NotAllowed(NabiError):
    def __init__(self) -> None:
        super().__init__("Your role does not allow this.")


@dataclass(frozen=True)
class Person:
    id: int | None
    name: str
    role: Role

    def has(self, role: Role) -> bool:
        order = list(Role)
        return order.index(self.role) >= order.index(role)

    def must_own(self, owner_id: int | None) -> None:
        """Volunteers change what is their own; curators change anything."""
        if owner_id != self.id and not self.has(Role.CURATOR):
            raise NotAllowed


# Whoever can run the command can read the data folder, so needs no sign-in.
OPERATOR = Person(None, "", Role.ADMIN)
