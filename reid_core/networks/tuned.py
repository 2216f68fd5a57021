"""A tuned backbone's folder: its base's config.json, and weights with notes on how they run and what they have seen.

The notes are inside the weights' file, so the checksum that pins the one pins the other.
"""

from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import TypeAdapter
from safetensors import SafetensorError, safe_open

from reid_core.errors import NabiError
from reid_core.networks.backbones import Backbone

WEIGHTS_FILE = "model.safetensors"
CONFIG_FILE = "config.json"
NOTES_KEY = "nabi"
LEARNT_KEY = "nabi_learnt"  # in the metadata of an exported model
DIGITS = 12  # of a photo's checksum


@dataclass(frozen=True)
class Learnt:
    """The cats that a backbone was trained or stopped on. It holds no name."""

    cats: dict[str, list[int]]  # their ids, by the id of their gallery
    photos: list[str]  # the start of each one's checksum, which finds them in any gallery
    stopped_on: dict[str, list[int]] = field(default_factory=dict)  # those of `cats` that it never trained on

    def joined(self, other: "Learnt") -> "Learnt":
        cats, stopped_on = {}, {}
        for gallery in sorted({*self.cats, *other.cats}):
            seen = [(set(one.cats.get(gallery, [])), set(one.stopped_on.get(gallery, []))) for one in (self, other)]
            trained = {cat for own, stopping in seen for cat in own - stopping}
            cats[gallery] = sorted({cat for own, _ in seen for cat in own})
            stopped_on[gallery] = [cat for cat in cats[gallery] if cat not in trained]
        return Learnt(cats, sorted({*self.photos, *other.photos}), stopped_on)


@dataclass(frozen=True)
class Notes:
    base: Backbone
    learnt: Learnt
    method: str  # in a few words, for a paper's table

    def backbone_in(self, folder: Path) -> Backbone:
        """It has yet to be pinned."""
        return replace(self.base, name=folder.resolve().name, repo="", tuning=f"{self.base.name}, {self.method}")


NOTES = TypeAdapter(Notes)
LEARNT = TypeAdapter(Learnt)


def notes_in(folder: Path) -> Notes | None:
    """None for any other folder."""
    if not (folder / WEIGHTS_FILE).is_file():
        return None
    try:
        with safe_open(folder / WEIGHTS_FILE, "numpy") as file:
            text = (file.metadata() or {}).get(NOTES_KEY)
    except SafetensorError:
        raise NabiError("{path} is damaged or cut off.", path=folder / WEIGHTS_FILE) from None
    return NOTES.validate_json(text) if text else None
