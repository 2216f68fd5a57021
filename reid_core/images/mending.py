"""Files whose pixels are whole, though Pillow cannot read them as they are."""

import random
import re
from collections.abc import Callable

from PIL import Image

from reid_core.images.exif import salvaged

PNG_START = b"\x89PNG"
PNG_EXIF = re.compile(rb"(?P<length>....)eXIf", re.DOTALL)
PNG_CHECKSUM_BYTES = 4
JPEG_START = b"\xff\xd8"
JPEG_END = b"\xff\xd9"
JPEG_EXIF = re.compile(rb"\xff\xe1(?P<length>..)(?=Exif)", re.DOTALL)
JPEG_LENGTH_BYTES = 2  # a segment's length counts these too
# Bytes that a decoder would take for more picture. Every restart marker is there, for a file cut just before one.
NOISE = random.Random(0).randbytes(256).replace(b"\xff", b"\x7f")
MORE_PICTURE = NOISE + b"".join(bytes([0xFF, restart]) + NOISE for restart in range(0xD0, 0xD8)) * 2
# The header of a scan of one colour: the finest detail that it holds, and which bits of it.
SCAN = re.compile(rb"\xff\xda\x00\x08\x01(?P<colour>.)..(?P<finest>.)(?P<bits>.)", re.DOTALL)
FINEST_DETAIL = 63
LOWEST_BIT = 0x0F  # the half of the byte that says how many bits are still to come


def mended(data: bytes, read: Callable[[bytes], Image.Image]) -> bytes:
    """The file with its harmless faults put right. If the fault was another, it stays unreadable.

    The JPEG, PNG and AVIF readers all give up on a whole file for a broken EXIF block.
    """
    if not data.startswith(JPEG_START):
        return _without_exif(data)
    data = _with_sound_exif(data)
    return data.removesuffix(b"\xff") + JPEG_END if _lacks_only_its_end(data, read) else data


def _lacks_only_its_end(data: bytes, read: Callable[[bytes], Image.Image]) -> bool:
    """Some cameras leave the end marker out. A decoder that already has every pixel ignores whatever comes next."""
    body = data.removesuffix(b"\xff")
    return not _lacks_scans(body) and read(body + JPEG_END) == read(body + MORE_PICTURE + JPEG_END)


def _with_sound_exif(jpeg: bytes) -> bytes:
    """Only its EXIF block says which way is up in a JPEG, so the block is written again and not just dropped."""
    segment = JPEG_EXIF.search(jpeg)
    if segment is None:
        return jpeg
    end = segment.start("length") + int.from_bytes(segment["length"])
    block = salvaged(jpeg[segment.end() : end])
    length = (JPEG_LENGTH_BYTES + len(block)).to_bytes(JPEG_LENGTH_BYTES)
    return jpeg[: segment.start("length")] + length + block + jpeg[end:]


def _without_exif(data: bytes) -> bytes:
    if data.startswith(PNG_START) and (chunk := PNG_EXIF.search(data)):
        return data[: chunk.start()] + data[chunk.end() + int.from_bytes(chunk["length"]) + PNG_CHECKSUM_BYTES :]
    return data.replace(b"Exif", b"skip", 1)  # a block of an unknown type is passed over


def _lacks_scans(data: bytes) -> bool:
    """Whether a progressive JPEG stops before some colour has all of its detail."""
    last_scans = {scan["colour"]: scan for scan in SCAN.finditer(data)}
    return any(scan["finest"][0] != FINEST_DETAIL or scan["bits"][0] & LOWEST_BIT for scan in last_scans.values())
