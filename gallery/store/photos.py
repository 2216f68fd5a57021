"""The photo store: clean copies named by their SHA-256, and thumbnails that can always be made again."""

import io
from enum import StrEnum
from pathlib import Path

from PIL import Image

from gallery.store.files import sha256, write_whole
from reid_core.box import Box
from reid_core.decoding import decode
from reid_core.errors import NabiError


class View(StrEnum):
    THUMBNAIL = "thumbnail"  # the box, small
    LARGE = "large"  # the box, for comparing coats
    PHOTO = "photo"  # the whole photo, for drawing a box


SIDES = {View.THUMBNAIL: 384, View.LARGE: 1600, View.PHOTO: 1280}
STORED_QUALITY = 90
SHOWN_QUALITY = 82
SHA_LENGTH = 64


def photo_path(folder: Path, sha: str) -> Path:
    return folder / "photos" / sha[:2] / f"{sha}.jpg"


def encode(image: Image.Image, quality: int = STORED_QUALITY) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()


def render(image: Image.Image, box: Box, view: View) -> bytes:
    part = image.copy() if view == View.PHOTO else image.crop(box.pixels(*image.size))
    part.thumbnail((SIDES[view], SIDES[view]), Image.Resampling.BILINEAR, reducing_gap=1.2)
    return encode(part, SHOWN_QUALITY)


class PhotoStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, sha: str) -> Path:
        return photo_path(self.folder, sha)

    def read(self, sha: str) -> bytes:
        try:
            return self.path(sha).read_bytes()
        except FileNotFoundError:
            raise NabiError(
                "The photo {photo} is missing from the data folder; import it again or restore a backup.",
                photo=sha[:12],
            ) from None

    def image(self, sha: str) -> Image.Image:
        return decode(self.read(sha)).image

    def view(self, sha: str, box: Box, view: View) -> bytes:
        if view != View.THUMBNAIL:
            return render(self.image(sha), box, view)
        if not self._thumbnail(sha, box).exists():
            self.keep_thumbnail(sha, box, render(self.image(sha), box, view))
        return self._thumbnail(sha, box).read_bytes()

    def keep_thumbnail(self, sha: str, box: Box, jpeg: bytes) -> None:
        write_whole(self._thumbnail(sha, box), jpeg, sync=False)

    def keep_only(self, shas: set[str]) -> None:
        """Delete every other photo, with its thumbnails."""
        for path in [*self.folder.glob("photos/*/*"), *self.folder.glob("thumbnails/*/*")]:
            if path.name[:SHA_LENGTH] not in shas:
                path.unlink(missing_ok=True)

    def _thumbnail(self, sha: str, box: Box) -> Path:
        return self.folder / "thumbnails" / sha[:2] / f"{sha}-{sha256(str(box).encode())[:8]}.jpg"
