"""What a snapshot holds besides the record: the files that it names, and its features in packs."""

import gzip
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from gallery.recognition.models import head_path
from gallery.store.photos import photo_path

FEATURES_A_PACK = 256  # a full pack stays as it is, so it is written only once


def files_named_by(record: sqlite3.Connection) -> list[Path]:
    """Photos and heads, relative to the data folder and to the backup folder alike."""
    photos = [photo_path(Path(), sha) for (sha,) in record.execute("SELECT sha FROM photos")]
    heads = record.execute("SELECT DISTINCT head FROM models WHERE head IS NOT NULL")
    return photos + [head_path(Path(), sha) for (sha,) in heads]


@contextmanager
def record_in(part: bytes) -> Iterator[sqlite3.Connection]:
    """A snapshot's record, opened in memory."""
    with closing(sqlite3.connect(":memory:")) as record:
        record.deserialize(gzip.decompress(part))
        yield record


def pack_names(record: sqlite3.Connection) -> list[str]:
    """Features never change and their ids are not reused, so a name changes exactly when its pack does."""
    sql = f"SELECT id / {FEATURES_A_PACK}, count(*), max(id) FROM features GROUP BY 1"
    return [f"{number}-{count}-{last_id}" for number, count, last_id in record.execute(sql)]


def pack(record: sqlite3.Connection, name: str) -> bytes:
    """A line of JSON that lists the rows, each with its vector's length in bytes, and then the vectors."""
    first_id = int(name.split("-")[0]) * FEATURES_A_PACK
    sql = "SELECT id, photo, box, fingerprint, vector FROM features WHERE id >= ? AND id < ?"
    listing = []
    vectors = []
    for *columns, vector in record.execute(sql, (first_id, first_id + FEATURES_A_PACK)):
        listing.append([*columns, len(vector)])
        vectors.append(vector)
    return json.dumps(listing).encode() + b"\n" + b"".join(vectors)


def unpack(record: sqlite3.Connection, data: bytes) -> None:
    listing, vectors = data.split(b"\n", 1)
    start = 0
    for *columns, size in json.loads(listing):
        # Once features.sqlite has been rebuilt, an earlier pack and a later one may hold the same box.
        sql = "INSERT OR IGNORE INTO features VALUES (?, ?, ?, ?, ?)"
        record.execute(sql, (*columns, vectors[start : start + size]))
        start += size
