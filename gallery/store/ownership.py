"""A folder's photos belong to one record. Opened with any other, or as new, they would all be strays."""

import re
from pathlib import Path

from gallery.store.files import content_or_nothing, write_whole
from gallery.store.photos import photo_files
from reid_core.errors import NabiError

OWNER_FILE = "gallery-id.txt"
GALLERY_ID = re.compile(rb"[0-9a-f]{32}")


def refuse_if_orphaned(folder: Path) -> None:
    """For a folder that has no record."""
    if any(photo_files(folder)):
        raise NabiError(
            "{folder} holds photos, but its record.sqlite is missing or empty; put it back, or use `nabi restore`.",
            folder=folder,
        )


def refuse_if_anothers(folder: Path, gallery_id: str) -> None:
    owner = content_or_nothing(folder / OWNER_FILE)
    if GALLERY_ID.fullmatch(owner) and owner.decode() != gallery_id and any(photo_files(folder)):
        raise NabiError(
            "The photos in {folder} belong to another gallery's record; put that back, or use another folder.",
            folder=folder,
        )


def claim(folder: Path, gallery_id: str) -> None:
    refuse_if_anothers(folder, gallery_id)
    if content_or_nothing(folder / OWNER_FILE) != gallery_id.encode():
        write_whole(folder / OWNER_FILE, gallery_id.encode())
