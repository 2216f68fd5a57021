"""The one way from a file's bytes to pixels: upright, sRGB, at most 2048 px, with no metadata."""

import io
import math
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from threading import Semaphore

import numpy as np
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError
from pillow_heif import register_heif_opener
from scipy.fft import dctn

from reid_core.errors import NabiError

MAX_MEGABYTES = 60
MAX_BYTES = MAX_MEGABYTES * 2**20
MAX_MEGAPIXELS = 256
# These are decoded whole and copied on the way, and no phone writes them as large as its JPEG or HEIC.
MAX_MEGAPIXELS_BY_FORMAT = {"PNG": 64, "WEBP": 64, "AVIF": 64}
LONGEST_SIDE = 2048
SHORTEST_SIDE = 8
FORMATS = ("JPEG", "PNG", "WEBP", "HEIF", "AVIF")  # JPEG includes MPO
SIXTEEN_TO_EIGHT_BITS = 257  # 65535 / 255
EARLIEST_CAPTURE = datetime(2001, 1, 1)  # a camera whose clock was reset starts in 1970, 1980 or 2000
CLOCK_LEEWAY = timedelta(days=2)  # a camera's clock has no zone, so it may be ahead of the server's
EXIF_TIME_LENGTH = len("2024:05:01 16:14:20")
LIKENESS_SIDE = 64  # of the grey thumbnail that is hashed
LIKENESS_WAVES = 16  # the lowest 16 by 16 frequencies give the 256 bits
# By EXIF orientation, what makes a photo upright.
TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # `decode` has its own limit; Pillow's is below what a 200 MP phone writes
_one_at_a_time = Semaphore()  # bounds memory when many large photos arrive together


@dataclass(frozen=True)
class Picture:
    image: Image.Image
    taken_at: datetime | None


def decode(data: bytes) -> Picture:
    if not data:
        raise NabiError("The file is empty.")
    if len(data) > MAX_BYTES:
        raise NabiError("The file is larger than {limit} MB.", limit=MAX_MEGABYTES)
    try:
        image = Image.open(io.BytesIO(data), formats=FORMATS)
        limit = MAX_MEGAPIXELS_BY_FORMAT.get(image.format or "", MAX_MEGAPIXELS)
        if image.width * image.height > limit * 10**6:
            raise NabiError("The photo has more than {limit} megapixels.", limit=limit)
        with _one_at_a_time:
            small = _to_srgb(_shrink(image), image.info.get("icc_profile"))
            exif = image.getexif()
    except UnidentifiedImageError:
        raise NabiError("The file is not a JPEG, PNG, WebP, HEIC or AVIF photo.") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError):
        raise NabiError("The photo is damaged or cut off.") from None
    if min(small.size) < SHORTEST_SIDE:
        raise NabiError("The photo is narrower than {limit} pixels.", limit=SHORTEST_SIDE)
    orientation = exif.get(ExifTags.Base.Orientation)
    if orientation in TURNS:
        small = small.transpose(TURNS[orientation])
    small.info = {}
    return Picture(small, _capture_time(exif))


def plausible(moment: datetime) -> bool:
    """False for the times that a camera with a flat battery or a wrong clock writes."""
    return EARLIEST_CAPTURE < moment < datetime.now() + CLOCK_LEEWAY


def _shrink(image: Image.Image) -> Image.Image:
    # Halving inside the JPEG decoder is nearly free and resampling is not, so a copy may end below the limit.
    halvings = max(0, math.ceil(math.log2(max(image.size) / LONGEST_SIDE)))
    image.draft(None, (max(1, image.width >> halvings), max(1, image.height >> halvings)))
    image.load()
    if image.mode.startswith("I"):
        image = image.point(lambda level: level / SIXTEEN_TO_EIGHT_BITS).convert("L")
    if image.mode in ("1", "P") or "transparency" in image.info:
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    factor = math.ceil(max(image.size) / LONGEST_SIDE)
    return image.reduce(factor) if factor > 1 else image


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


def _capture_time(exif: Image.Exif) -> datetime | None:
    """The camera's own clock, with no zone: an offset from UTC would tell where the photo was taken."""
    with suppress(ValueError, TypeError, SyntaxError):
        text = exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal) or exif.get(ExifTags.Base.DateTime)
        moment = datetime.strptime(str(text)[:EXIF_TIME_LENGTH], "%Y:%m:%d %H:%M:%S")
        return moment if plausible(moment) else None
    return None


def likeness(image: Image.Image) -> bytes:
    """A 256-bit perceptual hash, which a resized or re-encoded copy keeps almost whole."""
    thumbnail = image.resize((LIKENESS_SIDE, LIKENESS_SIDE), Image.Resampling.BOX, reducing_gap=4)
    grey = np.asarray(thumbnail.convert("L"), np.float32)
    waves = dctn(grey)[:LIKENESS_WAVES, :LIKENESS_WAVES]
    return np.packbits(waves > np.median(waves)).tobytes()
