"""A cat's cover: the photo that a curator chose, or else the clearest of its latest."""

import io

from PIL import Image

from gallery.store.photos import PhotoLost, PhotoStore, View
from gallery.store.record import Record
from reid_core.images.box import Box
from reid_core.images.quality import clarity

PHOTOS_CONSIDERED = 50  # the latest, since a kitten grows
RATED_AT_ONCE = 300
# SQL about the cat that a query calls c.
COVER = f"""coalesce(
    (SELECT id FROM sightings WHERE id = c.cover_id AND cat_id = c.id),
    (SELECT s.id FROM (
        SELECT id, photo, box FROM sightings WHERE cat_id = c.id ORDER BY seen_at DESC LIMIT {PHOTOS_CONSIDERED}
    ) s LEFT JOIN clarities USING (photo, box) ORDER BY clarity DESC, s.id LIMIT 1))"""


def clarity_of(thumbnail: bytes, box: Box, photo_size: tuple[int, int]) -> float:
    return clarity(Image.open(io.BytesIO(thumbnail)), box, photo_size)


def keep_clarity(record: Record, sha: str, box: str, value: float) -> None:
    record.run("INSERT OR REPLACE INTO clarities VALUES (?, ?, ?)", sha, box, value)


class OlderPhotos:
    """Rates the photos that formats 1 and 2 stored. A new photo is rated as it comes in."""

    def __init__(self, record: Record, photos: PhotoStore) -> None:
        self.record = record
        self.photos = photos
        self._is_done = False

    def rate_some(self) -> None:
        if self._is_done:
            return
        rows = self.record.all(
            """SELECT photo, box, width, height FROM sightings s JOIN photos ON sha = photo
               WHERE NOT EXISTS (SELECT 1 FROM clarities WHERE photo = s.photo AND box = s.box)
               ORDER BY s.id DESC LIMIT ?""",
            RATED_AT_ONCE,
        )
        self._is_done = not rows
        rated = [(sha, box, self._clarity(sha, Box.parse(box), (width, height))) for sha, box, width, height in rows]
        with self.record.transaction():
            for sha, box, value in rated:
                keep_clarity(self.record, sha, box, value)

    def _clarity(self, sha: str, box: Box, size: tuple[int, int]) -> float:
        try:
            return clarity_of(self.photos.view(sha, box, View.THUMBNAIL), box, size)
        except PhotoLost:
            return 0
