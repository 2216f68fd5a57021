"""What came of an import. Page and command both show all of it."""

from dataclasses import dataclass, field

from gallery.catalogue.cats import Cat
from reid_core.errors import NabiError


@dataclass
class ImportReport:
    """Each file and row is in just one of the first seven."""

    added: int = 0  # sightings, of which a clip gives several
    known: int = 0
    stayed_deleted: int = 0
    details_only: int = 0  # rows with no photo
    ignored: list[str] = field(default_factory=list)
    skipped: list[tuple[str, NabiError]] = field(default_factory=list)
    not_reached: int = 0  # because of the failure

    cats_made: list[Cat] = field(default_factory=list)
    cats_added_to: list[Cat] = field(default_factory=list)
    unknown_columns: list[str] = field(default_factory=list)
    remarks: list[tuple[str, NabiError]] = field(default_factory=list)  # on what was not skipped
    failure: NabiError | None = None  # what ended the import early
    change_id: int | None = None
