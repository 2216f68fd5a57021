"""Opening a clip, and decoding only the frames that are asked for. Its sound and location are never read."""

import io
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import groupby, islice

import av
import numpy as np
from av.container import InputContainer
from PIL import Image

from reid_core.clip_files import (
    MAX_FRAME_MEGAPIXELS,
    MAX_FRAMES,
    MAX_SECONDS,
    DamagedClip,
    container_of,
    refuse_large_or_cut,
)
from reid_core.clip_pixels import picture_of, sharpness
from reid_core.errors import NabiError

# With the container named too, no playlist or reference in a file can make FFmpeg open anything else.
SEALED = {"protocol_whitelist": "none", "enable_drefs": "0"}
APPLE_TIME = "com.apple.quicktime.creationdate"
LIVE_PHOTO_ID = "com.apple.quicktime.content.identifier"
LAST_UNSET_YEAR = 1970  # a time of zero reads as 1904 or 1970
FRAMES_COMPARED = 3  # for sharpness, in one stretch
BYTES_COMPARED = 200_000  # of those frames, since decoding takes time in proportion
MOMENT_SECONDS = 0.3
SECONDS_SLACK = 1  # a camera that is set to the limit runs a little over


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
    """Apple's time and an AVI's are the camera's own clock. That of an MP4 or MOV is UTC, and comes with its zone."""
    for tag in ("creation_time", "date") if is_avi else (APPLE_TIME, "creation_time"):
        with suppress(KeyError, ValueError):
            moment = datetime.fromisoformat(tags[tag].strip().replace("/", "-"))
            if moment.year > LAST_UNSET_YEAR:
                return moment.replace(tzinfo=None) if is_avi or tag == APPLE_TIME else moment
    return None
