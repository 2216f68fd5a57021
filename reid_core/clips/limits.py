"""Telling a clip from a photo, and the limits on clips. It needs no decoder, so photos do not pay for one."""

from reid_core.errors import NabiError

CLIP_SUFFIXES = (".mp4", ".m4v", ".mov", ".avi")
MAX_CLIP_MEGABYTES = 300  # 30 seconds of a phone's 4K, or 60 of a trail camera's MJPEG
MAX_CLIP_BYTES = MAX_CLIP_MEGABYTES * 2**20
MAX_SECONDS = 120
MAX_FRAMES = 240 * MAX_SECONDS  # slow motion
MAX_FRAME_MEGAPIXELS = 13  # 4K, even at 4:3

FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip", b"pnot")  # an old MOV has no ftyp
# HEIC, AVIF and Canon's raw photos come in the same kind of file.
PHOTO_BRANDS = (b"mif1", b"mif2", b"msf1", b"heic", b"heix", b"heim", b"heis", b"hevc", b"avif", b"avis", b"crx ")
NEEDED_BOXES = (b"moov", b"moof", b"mdat")
AVI_SLACK = 1.01  # some cameras count a few bytes that they never write


def is_clip(data: bytes) -> bool:
    """By its first bytes, whatever its name."""
    return container_of(data) is not None


def has_clip_suffix(name: str) -> bool:
    return name.lower().endswith(CLIP_SUFFIXES)


def container_of(data: bytes) -> str | None:
    """FFmpeg's name for the container. Its `mov` reads MP4 too."""
    if data[:4] == b"RIFF" and data[8:12] == b"AVI ":
        return "avi"
    if data[4:8] in FIRST_BOXES and data[8:12] not in PHOTO_BRANDS:
        return "mov"
    return None


class DamagedClip(NabiError):
    def __init__(self) -> None:
        super().__init__("The clip is damaged or cut off.")


def refuse_large_or_cut(data: bytes) -> None:
    """FFmpeg would read a cut file to its end without a word."""
    if len(data) > MAX_CLIP_BYTES:
        raise NabiError("The clip is larger than {limit} MB.", limit=MAX_CLIP_MEGABYTES)
    if _is_cut_avi(data) if container_of(data) == "avi" else _is_cut_mov(data):
        raise DamagedClip


def _is_cut_avi(data: bytes) -> bool:
    return int.from_bytes(data[4:8], "little") > AVI_SLACK * len(data)


def _is_cut_mov(data: bytes) -> bool:
    start = 0
    while start < len(data):
        size, kind = int.from_bytes(data[start : start + 4]), data[start + 4 : start + 8]
        if size == 1:  # the true size follows, in 64 bits
            size = int.from_bytes(data[start + 8 : start + 16])
        if size < 8:  # 0 means “to the end of the file”
            return False
        start += size
        if start > len(data) and kind in NEEDED_BOXES:
            return True
    return False
