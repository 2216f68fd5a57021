"""The details that a cat keeps, though a row says otherwise. The plan and the import both say which."""

from gallery.catalogue.care.account import Neutering
from gallery.catalogue.details import CHOICES, STORED_DETAILS, stored_detail
from gallery.transfer.row_groups import chip_key
from reid_core.errors import NabiError
from reid_core.terms import Labelled


def is_kept(name: str, given: str | None, known: str | None, neutering: Neutering) -> bool:
    """For a detail that follows from events, `known` is what they say once the row's own are among them."""
    if not given or name == "vaccinated_on":  # an earlier vaccination is an event too
        return False
    if name.startswith("neutered") and neutering in (Neutering.PROBABLY, Neutering.DISPUTED):
        return False
    if not known:
        return name not in STORED_DETAILS
    if name == "microchip":
        return chip_key(known) not in (None, chip_key(given))
    if name == "notes":
        return given not in known
    return given != known


def why_kept(cat_label: str, name: str, known: str | None) -> NabiError:
    detail = Labelled(name)
    if known is None:
        return NabiError(
            "Somebody removed this {detail} from “{name}”, and it stays removed; if it is true, record it by hand.",
            name=cat_label,
            detail=detail,
        )
    value = Labelled(stored_detail(name, known)) if name in CHOICES else known
    return NabiError("“{name}” keeps its {detail}, “{value}”.", name=cat_label, detail=detail, value=value)
