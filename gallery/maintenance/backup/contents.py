"""What a snapshot holds besides the record: the files that it names, and its features in packs."""

import json
import sqlite3
from pathlib import Path

from gallery.recognition.models import head_path
from gallery.store.photos import photo_path

PACK = 256  # features a pack; all but the last pack stay as they are, and are written once


def files_named_by(record: sqlite3.Connection) -> list[Path]:
    """Photos and heads, relative to the data folder and to the backup folder alike."""
    photos = [photo_path(Path(), sha) for (sha,) in record.execute("SELECT sha FROM photos")]
    heads = record.execute("SELECT DISTINCT head FROM models WHERE head IS NOT NULL")
    return photos + [head_path(Path(), sha) for (sha,) in heads]


def pack_names(record: sqlite3.Connection) -> list[str]:
    """Features never change and their ids are not reused, so a name changes exactly when its pack does."""
    sql = f"SELECT id / {PACK}, count(*), max(id) FROM features GROUP BY 1"
    return ["-".join(map(str, row)) for row in record.execute(sql)]


def pack(record: sqlite3.Connection, name: str) -> bytes:
    """A line of JSON that lists the rows, then their vectors."""
    first = int(name.split("-")[0]) * PACK
    rows = record.execute("SELECT * FROM features WHERE id >= ? AND id < ?", (first, first + PACK)).fetchall()
    listing = [[*row[:4], len(row[4])] for row in rows]
    return b"".join([json.dumps(listing).encode(), b"\n", *(row[4] for row in rows)])


def unpack(record: sqlite3.Connection, data: bytes) -> None:
    listing, vectors = data.split(b"\n", 1)
    start = 0
    for *columns, size in json.loads(listing):
        record.execute("INSERT INTO features VALUES (?, ?, ?, ?, ?)", (*columns, vectors[start : start + size]))
        start += size
