"""An iPhone's Live Photo comes as a photo and a short clip of one name. The photo is enough."""

import posixpath
import re
from collections.abc import Iterable

from gallery.recognition.clip_intake import opened
from gallery.store.names import name_key

PHOTO_SUFFIXES = (".heic", ".heif", ".jpg", ".jpeg")
IPHONE_CLIP = re.compile(r"(.*/)?img_e?\d{4}\.mov")
LONGEST_SECONDS = 4


class LivePhotos:
    def __init__(self, paths: Iterable[str]) -> None:
        """`paths` are those of all the files that came together."""
        parts = (posixpath.splitext(name_key(path)) for path in paths)
        self.photo_stems = {stem for stem, suffix in parts if suffix in PHOTO_SUFFIXES}

    def has_photo_of(self, path: str, data: bytes) -> bool:
        """A shared name is not enough: a trail camera gives one to a photo and the clip that follows it."""
        if posixpath.splitext(name_key(path))[0] not in self.photo_stems:
            return False
        with opened(data) as clip:
            is_short = clip.seconds <= LONGEST_SECONDS
            return clip.is_live_photo or (is_short and IPHONE_CLIP.fullmatch(name_key(path)) is not None)
