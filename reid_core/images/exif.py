"""What Nabi reads from a photo's EXIF block: which way is up, and when it was taken."""

import re
import warnings
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from PIL import ExifTags, Image

EARLIEST_CAPTURE = datetime(2001, 1, 1)  # a camera whose clock was reset starts in 1970, 1980 or 2000
FURTHEST_AHEAD = timedelta(hours=14)  # of UTC, among the world's clocks
EXIF_TIME = re.compile(r"\s*(\d{4})[-:/.](\d\d?)[-:/.](\d\d?)(?:[ T:]+(\d\d?)[:.](\d\d)(?:[:.](\d\d))?)?")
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

warnings.filterwarnings("ignore", category=UserWarning, module="PIL.TiffImagePlugin")  # one for each broken tag


def plausible(moment: datetime) -> bool:
    """False for the times that a camera with a flat battery or a wrong clock writes."""
    now = datetime.now(UTC)
    if moment.tzinfo:
        return EARLIEST_CAPTURE.replace(tzinfo=UTC) < moment <= now + FURTHEST_AHEAD
    return EARLIEST_CAPTURE < moment <= (now + FURTHEST_AHEAD).replace(tzinfo=None)


def upright_turn(image: Image.Image) -> Image.Transpose | None:
    orientation = _tag(image, ExifTags.Base.Orientation)
    return TURNS.get(orientation) if isinstance(orientation, int) else None


def capture_time(image: Image.Image) -> datetime | None:
    """The camera's own clock, even if it is wrong. It has no zone: that would tell where the photo was taken."""
    taken = [_time(image, ExifTags.Base.DateTimeOriginal), _time(image, ExifTags.Base.DateTimeDigitized)]
    # An editor overwrites the third date, so it counts only where the camera wrote neither of the others.
    moments = taken if any(taken) else [_time(image, ExifTags.Base.DateTime)]
    return max(filter(None, moments), key=plausible, default=None)


def salvaged(block: bytes) -> bytes:
    """A sound EXIF block, with whichever of the orientation and the time can be read from one that may be broken."""
    holder = Image.Image()
    holder.info["exif"] = block
    sound = Image.Exif()
    if upright_turn(holder) is not None:
        sound[ExifTags.Base.Orientation] = _tag(holder, ExifTags.Base.Orientation)
    if moment := capture_time(holder):
        sound[ExifTags.Base.DateTime] = moment.isoformat()
    return sound.tobytes()


def _time(image: Image.Image, tag: int) -> datetime | None:
    value = _tag(image, tag)
    text = value.decode("latin-1") if isinstance(value, bytes) else str(value)
    if found := EXIF_TIME.match(text.replace("\0", " ")):
        year, month, day, hour, minute, second = map(int, found.groups("0"))
        with suppress(ValueError):
            return datetime(year, month, day, hour, minute, second)
    return None


def _tag(image: Image.Image, tag: int) -> object:
    """A tag from either of the directories that programs put it in, or None if it is absent or broken."""
    with suppress(Exception):  # Pillow's parser fails in many ways, and a photo with a broken tag is still a photo
        exif = image.getexif()
        return exif.get(tag) or exif.get_ifd(ExifTags.IFD.Exif).get(tag)
    return None
