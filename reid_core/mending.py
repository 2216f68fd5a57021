"""Files whose pixels are whole, though Pillow cannot read them as they are."""

import random
import re
from collections.abc import Callable

from PIL import Image

PNG_START = b"\x89PNG"
PNG_EXIF = re.compile(rb"(?P<length>....)eXIf", re.DOTALL)
PNG_CHECKSUM_BYTES = 4
JPEG_START = b"\xff\xd8"
JPEG_END = b"\xff\xd9"
# Bytes that a decoder would take for more picture. Every restart marker is there, for a file cut just before one.
NOISE = random.Random(0).randbytes(256).replace(b"\xff", b"\x7f")
MORE_PICTURE = NOISE + b"".join(bytes([0xFF, restart]) + NOISE for restart in range(0xD0, 0xD8)) * 2
# The header of a scan of one colour: the finest detail that it holds, and which bits of it.
SCAN = re.compile(rb"\xff\xda\x00\x08\x01(?P<colour>.)..(?P<finest>.)(?P<bits>.)", re.DOTALL)
FINEST_DETAIL = 63
LOWEST_BIT = 0x0F  # the half of the byte that says how many bits are still to come


def mended(data: bytes, read: Callable[[bytes], Image.Image]) -> bytes:
    """The file with its likeliest harmless fault put right. If the fault was another, it stays unreadable."""
    if data.startswith(JPEG_START) and _lacks_only_its_end(data, read):
        return data.removesuffix(b"\xff") + JPEG_END
    return _without_exif(data)


def _lacks_only_its_end(data: bytes, read: Callable[[bytes], Image.Image]) -> bool:
    """Some cameras leave the end marker out. A decoder that already has every pixel ignores whatever comes next."""
    body = data.removesuffix(b"\xff")
    return not _lacks_scans(body) and read(body + JPEG_END) == read(body + MORE_PICTURE + JPEG_END)


def _without_exif(data: bytes) -> bytes:
    """The PNG and AVIF readers give up on a whole file for a broken EXIF block."""
    if data.startswith(PNG_START) and (chunk := PNG_EXIF.search(data)):
        return data[: chunk.start()] + data[chunk.end() + int.from_bytes(chunk["length"]) + PNG_CHECKSUM_BYTES :]
    return data.replace(b"Exif", b"skip", 1)  # a block of an unknown type is passed over


def _lacks_scans(data: bytes) -> bool:
    """Whether a progressive JPEG stops before some colour has all of its detail."""
    last_scans = {scan["colour"]: scan for scan in SCAN.finditer(data)}
    return any(scan["finest"][0] != FINEST_DETAIL or scan["bits"][0] & LOWEST_BIT for scan in last_scans.values())
