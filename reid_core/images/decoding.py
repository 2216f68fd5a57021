"""The one way from a file's bytes to pixels: upright, sRGB, at most 2048 px, with no metadata."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from threading import Semaphore

from PIL import Image, ImageCms, UnidentifiedImageError
from pillow_heif import register_heif_opener

from reid_core.errors import NabiError
from reid_core.images.exif import capture_time, plausible, upright_turn
from reid_core.images.mending import mended

MAX_MEGABYTES = 60
MAX_BYTES = MAX_MEGABYTES * 2**20
MAX_MEGAPIXELS = 256
# These are decoded whole and copied on the way, and no phone writes them as large as its JPEG or HEIC.
MAX_MEGAPIXELS_BY_FORMAT = {"PNG": 64, "WEBP": 64, "AVIF": 64}
LONGEST_SIDE = 2048
NEARLY_LONGEST_SIDE = 2008  # lets a 4032 px photo be halved; the last 2% would cost a decoding at full size
SHORTEST_SIDE = 8
FORMATS = ("JPEG", "PNG", "WEBP", "HEIF", "AVIF")  # JPEG includes MPO
SIXTEEN_TO_EIGHT_BITS = 257  # 65535 / 255

register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # `decode` has its own limit; Pillow's is below what a 200 MP phone writes
_one_at_a_time = Semaphore()  # bounds memory when many large photos arrive together


@dataclass(frozen=True)
class Picture:
    image: Image.Image  # what the networks see; of a large JPEG, a quick draft between 1024 and 2048 px
    camera_time: datetime | None
    original: bytes | None = field(default=None, repr=False)  # held only if `image` is smaller than what is stored

    @property
    def taken_at(self) -> datetime | None:
        return self.camera_time if self.camera_time and plausible(self.camera_time) else None

    def full(self) -> Image.Image:
        """The copy to store. It may take a second decoding, so ask once, and only for a photo that is kept."""
        if self.original is None:
            return self.image
        with _refusing_damage():
            return _read(self.original, quick=False).image


def decode(data: bytes) -> Picture:
    if not data:
        raise NabiError("The file is empty.")
    if len(data) > MAX_BYTES:
        raise NabiError("The file is larger than {limit} MB.", limit=MAX_MEGABYTES)
    try:
        with _refusing_damage():
            return _read(data, quick=True)
    except NabiError:
        with suppress(NabiError), _refusing_damage():  # if mending fails too, the first cause is the true one
            return _read(mended(data, lambda attempt: _read(attempt, quick=True).image), quick=True)
        raise


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except NabiError:
        raise
    except UnidentifiedImageError:
        raise NabiError("The file is not a JPEG, PNG, WebP, HEIC or AVIF photo, nor an MP4, MOV or AVI clip.") from None
    except Exception as error:  # Pillow's readers raise almost any type on bad bytes
        raise NabiError("The photo is damaged or cut off.") from error


def _read(data: bytes, *, quick: bool) -> Picture:
    image = Image.open(io.BytesIO(data), formats=FORMATS)
    limit = MAX_MEGAPIXELS_BY_FORMAT.get(image.format or "", MAX_MEGAPIXELS)
    if image.width * image.height > limit * 10**6:
        raise NabiError("The photo has more than {limit} megapixels.", limit=limit)
    longest = max(image.size)
    # Halving inside the JPEG decoder is nearly free, and resampling is not. Other formats ignore a draft.
    if quick:
        halvings = max(0, math.ceil(math.log2(longest / LONGEST_SIDE)))
    else:
        halvings = max(0, math.floor(math.log2(longest / NEARLY_LONGEST_SIDE)))
    image.draft(None, (max(1, image.width >> halvings), max(1, image.height >> halvings)))
    with _one_at_a_time:
        small = _to_srgb(_shrink(image), image.info.get("icc_profile"))
    if min(small.size) < SHORTEST_SIDE:
        raise NabiError("The photo is narrower than {limit} pixels.", limit=SHORTEST_SIDE)
    if (turn := upright_turn(image)) is not None:
        small = small.transpose(turn)
    small.info = {}
    is_draft = max(small.size) < min(longest, NEARLY_LONGEST_SIDE)
    return Picture(small, capture_time(image), data if is_draft else None)


def _shrink(image: Image.Image) -> Image.Image:
    image.load()
    if image.mode.startswith("I"):
        image = image.point(lambda level: level / SIXTEEN_TO_EIGHT_BITS).convert("L")
    if image.mode in ("1", "P") or "transparency" in image.info:
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    factor = max(image.size) // NEARLY_LONGEST_SIDE
    if factor > 1:
        image = image.reduce(factor)  # much quicker than resampling, which is left with the remainder
    scale = LONGEST_SIDE / max(image.size)
    if scale >= 1:
        return image
    size = (max(1, round(image.width * scale)), max(1, round(image.height * scale)))
    return image.resize(size, Image.Resampling.HAMMING)


def _to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")
    if profile:
        with suppress(ImageCms.PyCMSError, OSError):  # a photo with a broken profile is still a photo
            source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
            if not ImageCms.getProfileDescription(source).startswith("sRGB"):
                srgb = ImageCms.createProfile("sRGB")
                image = ImageCms.profileToProfile(image, source, srgb, outputMode="RGB") or image
    return image.convert("RGB")
