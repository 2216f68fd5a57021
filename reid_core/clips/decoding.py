"""Opening a clip, and decoding only the frames that are asked for. Its sound and location are never read."""

import io
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cache
from itertools import groupby, islice

import av
import numpy as np
from av import VideoFrame
from av.container import InputContainer
from av.video.reformatter import ColorTrc
from PIL import Image, ImageFilter

from reid_core.clips.limits import (
    MAX_FRAME_MEGAPIXELS,
    MAX_FRAMES,
    MAX_SECONDS,
    DamagedClip,
    container_of,
    refuse_large_or_cut,
)
from reid_core.errors import NabiError
from reid_core.images.decoding import LONGEST_SIDE
from reid_core.images.quality import fine_detail

# With the container named too, no playlist or reference in a file can make FFmpeg open anything else.
SEALED = {"protocol_whitelist": "none", "enable_drefs": "0"}
PHONE_TAGS = ("com.android.", "com.apple.", "com.samsung.", "location")
APPLE_TIME = "com.apple.quicktime.creationdate"
LIVE_PHOTO_ID = "com.apple.quicktime.content.identifier"
LAST_UNSET_YEAR = 1970  # a time of zero reads as 1904 or 1970
FRAMES_COMPARED = 3  # for sharpness, in one stretch
BYTES_COMPARED = 200_000  # of those frames, since decoding takes time in proportion
MOMENT_SECONDS = 0.3
SECONDS_SLACK = 1  # a camera that is set to the limit runs a little over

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


@contextmanager
def open_clip(data: bytes) -> Iterator["Clip"]:
    refuse_large_or_cut(data)
    try:
        file = io.BytesIO(data)
        with av.open(file, "r", container_of(data), container_options=SEALED, metadata_errors="ignore") as container:
            yield Clip(container)
    except av.FFmpegError as error:
        raise DamagedClip from error


class Clip:
    """Frames are numbered in the order in which they are shown."""

    def __init__(self, container: InputContainer) -> None:
        self._stream = stream = _picture_stream(container)
        self.seconds = (container.duration or 0) / av.time_base
        self.camera_time = _camera_time(container.metadata, is_avi=container.format.name == "avi")
        self.is_from_phone = any(tag.startswith(PHONE_TAGS) for tag in container.metadata)
        self.is_live_photo = LIVE_PHOTO_ID in container.metadata
        if stream.width * stream.height > MAX_FRAME_MEGAPIXELS * 10**6:
            raise NabiError("The clip's picture is larger than 4K ({limit} megapixels).", limit=MAX_FRAME_MEGAPIXELS)
        if self.seconds > MAX_SECONDS + SECONDS_SLACK:
            raise _too_long()
        self._packets = list(islice((packet for packet in container.demux(stream) if packet.size), MAX_FRAMES + 1))
        if len(self._packets) > MAX_FRAMES:
            raise _too_long()
        # A frame may be stored before those that are shown before it.
        times = [packet.dts or 0 if packet.pts is None else packet.pts for packet in self._packets]
        self._places = np.argsort(times, kind="stable")
        self._numbers = np.argsort(self._places)
        in_order = [self._packets[place] for place in self._places]
        # A clip that was trimmed on a phone still holds some frames of what was cut away.
        self._shown = np.flatnonzero([not packet.is_discard for packet in in_order])
        self._keys = np.flatnonzero([packet.is_keyframe for packet in in_order])
        if not len(self._shown):
            raise DamagedClip
        stream.codec_context.thread_type = "AUTO"
        stream.codec_context.options = {"max_pixels": str(MAX_FRAME_MEGAPIXELS * 10**6)}  # a header can be wrong

    def stretches(self, count: int) -> list[np.ndarray]:
        """The frames' numbers, in equal parts."""
        return np.array_split(self._shown, min(count, len(self._shown)))

    def between(self, first: int, last: int) -> list[np.ndarray]:
        """The middle third of the frames between two, as one stretch. There is none if they are a moment apart."""
        numbers = self._shown[(first < self._shown) & (self._shown < last)]
        seconds = self.seconds * len(numbers) / len(self._shown)
        return [np.array_split(numbers, 3)[1]] if len(numbers) > 1 and seconds > MOMENT_SECONDS else []

    def sharpest(self, stretches: Sequence[np.ndarray]) -> Iterator[tuple[int, Image.Image]]:
        """The number and picture of one sharp frame of each stretch."""
        places = {number: place for place, numbers in enumerate(stretches) for number in self._cheapest(numbers)}
        expected = Counter(places.values())
        arrived: dict[int, list[av.VideoFrame]] = defaultdict(list)
        for frame in self._decoded(sorted(places)):
            place = places[frame.pts or 0]
            arrived[place].append(frame)
            if len(arrived[place]) == expected[place]:
                yield self._best_of(arrived.pop(place))
        yield from map(self._best_of, arrived.values())

    def _best_of(self, frames: list[av.VideoFrame]) -> tuple[int, Image.Image]:
        best = max(frames, key=sharpness) if len(frames) > 1 else frames[0]
        return best.pts or 0, picture_of(best, float(self._stream.sample_aspect_ratio or 1))

    def _cheapest(self, stretch: np.ndarray) -> list[int]:
        """A key frame is decoded by itself, and any other only after all since the last key frame."""
        keys = np.intersect1d(stretch, self._keys)
        numbers = keys if len(keys) else stretch
        affordable = max(1, BYTES_COMPARED // self._packets[self._places[numbers[0]]].size)
        return [int(part[0]) for part in np.array_split(numbers, min(FRAMES_COMPARED, affordable, len(numbers)))]

    def _decoded(self, numbers: Sequence[int]) -> Iterator[av.VideoFrame]:
        """Each frame has its number as `pts`."""
        decoder = self._stream.codec_context
        for key, group in groupby(numbers, key=self._key_before):
            wanted = set(group)
            decoder.flush_buffers()
            for place in range(self._places[key], self._places[list(wanted)].max() + 1):
                packet, number = self._packets[place], int(self._numbers[place])
                packet.pts = number
                decoder.skip_frame = "DEFAULT" if number in wanted else "NONREF"
                yield from (frame for frame in self._decode(packet) if frame.pts in wanted)
            yield from (frame for frame in self._decode(None) if frame.pts in wanted)

    def _decode(self, packet: av.Packet | None) -> list[av.VideoFrame]:
        with suppress(av.InvalidDataError):  # one bad frame does not spoil a clip
            return self._stream.codec_context.decode(packet)
        return []

    def _key_before(self, number: int) -> int:
        return int(self._keys[self._keys <= number].max(initial=0))


def _too_long() -> NabiError:
    return NabiError("The clip is longer than {limit} seconds; trim it to the part with the cat.", limit=MAX_SECONDS)


def _picture_stream(container: InputContainer) -> av.VideoStream:
    moving = [one for one in container.streams.video if not one.disposition & av.stream.Disposition.attached_pic]
    if not moving:
        raise NabiError("The file has sound but no picture.") if container.streams.audio else DamagedClip()
    if moving[0].codec_context is None:
        raise NabiError("The clip's video format cannot be read; save it as H.264.")
    return moving[0]


def _camera_time(tags: Mapping[str, str], *, is_avi: bool) -> datetime | None:
    """Apple's time and an AVI's are the camera's own clock. That of an MP4 or MOV is marked as UTC."""
    for tag in ("creation_time", "date") if is_avi else (APPLE_TIME, "creation_time"):
        with suppress(KeyError, ValueError):
            moment = datetime.fromisoformat(tags[tag].strip().replace("/", "-"))
            if moment.year > LAST_UNSET_YEAR:
                return moment.replace(tzinfo=None) if is_avi or tag == APPLE_TIME else moment
    return None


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
