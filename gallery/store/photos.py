"""The photo store: clean copies named by their SHA-256, and thumbnails that can always be made again."""

import io
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path

from PIL import Image

from gallery.store.files import PARTIAL, content_or_nothing, sha256, write_whole
from reid_core.derived import Unusable, load_or_make
from reid_core.errors import NabiError
from reid_core.images.box import Box
from reid_core.images.decoding import decode


class View(StrEnum):
    THUMBNAIL = "thumbnail"  # the box, small
    LARGE = "large"  # the box, for comparing coats
    AROUND = "around"  # the box and its surroundings, since a box often clips the tips of the ears
    PHOTO = "photo"  # the whole photo, for drawing a box


SIDES = {View.THUMBNAIL: 384, View.LARGE: 1600, View.AROUND: 1280, View.PHOTO: 1280}
SURROUNDINGS = 0.15  # of the box, on each side
STORED_QUALITY = 90
SHOWN_QUALITY = 82
SHA_LENGTH = 64
SHA_DIGITS_SHOWN = 12
JPEG_START = b"\xff\xd8"
JPEG_END = b"\xff\xd9"


class PhotoLost(NabiError):
    def __init__(self, sha: str) -> None:
        super().__init__(
            "The photo {photo} is missing or damaged; send or import it again, or restore a backup.",
            photo=sha[:SHA_DIGITS_SHOWN],
        )


def photo_path(folder: Path, sha: str) -> Path:
    return folder / "photos" / sha[:2] / f"{sha}.jpg"


def photo_files(folder: Path) -> Iterator[Path]:
    """The files in photos/ that Nabi wrote. A person may keep a folder of that name too."""
    return folder.glob(f"photos/??/{'?' * SHA_LENGTH}.jpg")


def encode(image: Image.Image, quality: int = STORED_QUALITY) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()


def render(image: Image.Image, box: Box, view: View) -> bytes:
    if view == View.AROUND:
        box = box.widened(SURROUNDINGS)
    part = image.copy() if view == View.PHOTO else image.crop(box.pixels(*image.size))
    part.thumbnail((SIDES[view], SIDES[view]), Image.Resampling.BILINEAR, reducing_gap=1.2)
    return encode(part, SHOWN_QUALITY)


class PhotoStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._undecodable: dict[str, int] = {}  # by checksum, when the file that failed was written

    def path(self, sha: str) -> Path:
        return photo_path(self.folder, sha)

    def is_intact(self, sha: str) -> bool:
        return sha256(self._content(sha)) == sha

    def is_known_lost(self, sha: str) -> bool:
        """Reads nothing: the file is missing, or has not changed since it failed to decode."""
        written = self._written_at(sha)
        return written is None or self._undecodable.get(sha) == written

    def read(self, sha: str) -> bytes:
        content = self._content(sha)
        if sha256(content) != sha:
            raise PhotoLost(sha)
        return content

    def image(self, sha: str) -> Image.Image:
        """A file with a few wrong bytes still shows its cat, so this does not insist on the checksum."""
        written = self._written_at(sha)
        try:
            return decode(self._content(sha)).image
        except NabiError:
            self._undecodable[sha] = written or 0
            raise PhotoLost(sha) from None

    def keep(self, sha: str, jpeg: bytes) -> None:
        """Store a new photo, or mend a lost one."""
        if not self.is_intact(sha):
            write_whole(self.path(sha), jpeg)
            self._undecodable.pop(sha, None)

    def view(self, sha: str, box: Box, view: View) -> bytes:
        if view != View.THUMBNAIL:
            return render(self.image(sha), box, view)
        return load_or_make(
            load=lambda: _whole_jpeg(self._thumbnail(sha, box)),
            make=lambda: self.keep_thumbnail(sha, box, render(self.image(sha), box, view)),
        )

    def keep_thumbnail(self, sha: str, box: Box, jpeg: bytes) -> None:
        write_whole(self._thumbnail(sha, box), jpeg, sync=False)

    def delete(self, shas: set[str]) -> None:
        """These photos and their thumbnails."""
        for prefix in {sha[:2] for sha in shas}:
            for path in [*self.folder.glob(f"photos/{prefix}/*"), *self.folder.glob(f"thumbnails/{prefix}/*")]:
                if path.name[:SHA_LENGTH] in shas:
                    path.unlink(missing_ok=True)

    def delete_drafts(self) -> None:
        """What a killed writer left half written. No writer may be at work."""
        for draft in self.folder.glob(f"photos/??/.*{PARTIAL}"):
            draft.unlink()

    def _content(self, sha: str) -> bytes:
        return content_or_nothing(self.path(sha))

    def _written_at(self, sha: str) -> int | None:
        path = self.path(sha)
        return path.stat().st_ctime_ns if path.exists() else None

    def _thumbnail(self, sha: str, box: Box) -> Path:
        return self.folder / "thumbnails" / sha[:2] / f"{sha}-{sha256(str(box).encode())[:8]}.jpg"


def _whole_jpeg(path: Path) -> bytes:
    content = path.read_bytes()
    if not (content.startswith(JPEG_START) and content.endswith(JPEG_END)):
        raise Unusable
    return content
