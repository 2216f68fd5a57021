"""From a decoded video frame to a picture like any photo's: upright, in square pixels, and in sRGB."""

from functools import cache

import numpy as np
from av import VideoFrame
from av.video.reformatter import ColorTrc
from PIL import Image, ImageFilter

from reid_core.decoding import LONGEST_SIDE
from reid_core.quality import fine_detail

GLIMPSE_SIDE = 320
# By the signs of a display matrix's four entries that turn and mirror.
TURNS: dict[tuple[int, ...], Image.Transpose] = {
    (0, 1, -1, 0): Image.Transpose.ROTATE_270,
    (0, -1, 1, 0): Image.Transpose.ROTATE_90,
    (-1, 0, 0, -1): Image.Transpose.ROTATE_180,
    (-1, 0, 0, 1): Image.Transpose.FLIP_LEFT_RIGHT,
    (1, 0, 0, -1): Image.Transpose.FLIP_TOP_BOTTOM,
    (0, 1, 1, 0): Image.Transpose.TRANSPOSE,
    (0, -1, -1, 0): Image.Transpose.TRANSVERSE,
}
BT2020_TO_SRGB = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])
BT2020_LUMINANCE = np.array([0.2627, 0.6780, 0.0593])
WHITE_NITS = 203  # of a white sheet of paper, by ITU-R BT.2408
KNEE = 0.6  # of that white; brighter light is squeezed, so that a white coat keeps its detail
TABLE_SIDE = 33


def sharpness(frame: VideoFrame) -> float:
    """Cheap, and only for comparing frames of one scene."""
    grey = frame.reformat(GLIMPSE_SIDE, GLIMPSE_SIDE, "gray", threads=1).to_ndarray()
    return fine_detail(grey.astype(np.float32))


def picture_of(frame: VideoFrame, pixel_aspect: float) -> Image.Image:
    width, height = frame.width * pixel_aspect, frame.height
    scale = min(1, LONGEST_SIDE / max(width, height))
    size = max(1, round(width * scale)), max(1, round(height * scale))
    image = Image.fromarray(frame.reformat(*size, "rgb24", interpolation="BICUBIC", threads=1).to_ndarray())
    if frame.color_trc in (ColorTrc.ARIB_STD_B67, ColorTrc.SMPTE2084):
        image = image.filter(_hdr_to_srgb(frame.color_trc))
    turn = _turn(frame)
    return image if turn is None else image.transpose(turn)


def _turn(frame: VideoFrame) -> Image.Transpose | None:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return None
    return TURNS.get(tuple(np.sign(np.frombuffer(bytes(matrix), np.int32)[[0, 1, 3, 4]]).tolist()))


@cache
def _hdr_to_srgb(transfer: int) -> ImageFilter.Color3DLUT:
    """Read as it is, an HDR frame looks grey and washed out."""
    steps = np.linspace(0, 1, TABLE_SIDE)
    signal = np.stack(np.meshgrid(steps, steps, steps, indexing="ij")[::-1], -1)
    nits = _pq_nits(signal) if transfer == ColorTrc.SMPTE2084 else _hlg_nits(signal)
    light = (nits / WHITE_NITS @ BT2020_TO_SRGB.T).clip(0)
    light = np.where(light < KNEE, light, KNEE + (1 - KNEE) * np.tanh((light - KNEE) / (1 - KNEE)))
    srgb = np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return ImageFilter.Color3DLUT(TABLE_SIDE, srgb.astype(np.float32))


def _pq_nits(signal: np.ndarray) -> np.ndarray:
    """The formula and its numbers are those of ITU-R BT.2100, table 4."""
    power = signal ** (1 / 78.84375)
    return 10_000 * ((power - 0.8359375).clip(0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125)


def _hlg_nits(signal: np.ndarray) -> np.ndarray:
    """ITU-R BT.2100, table 5, for a display of 1,000 nits."""
    scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    return 1000 * scene * (scene @ BT2020_LUMINANCE)[..., None] ** 0.2
