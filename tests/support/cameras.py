"""A feeder camera's folder, with drawn cats."""

import os
import threading
from datetime import datetime, timedelta

from gallery.cameras.files import File
from gallery.store.roles import OPERATOR

NIGHT = datetime(2025, 3, 5, 22)


def add_camera(gallery, folder, colony="Park"):
    folder.mkdir(exist_ok=True)
    gallery.colonies.add(colony, OPERATOR)
    return gallery.cameras.add(folder, gallery.colonies.find(colony), OPERATOR)


def write(camera, data, second=0, name=None, start=NIGHT):
    """A file that the camera wrote so many seconds into the night."""
    path = camera.folder / (name or f"frame-{second}.jpg")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    moment = (start + timedelta(seconds=second)).timestamp()
    os.utime(path, (moment, moment))
    return File.at(path)


def receive(gallery, camera, *files):
    return gallery.receiving.receive(camera, files, threading.Event())


def visit_sizes(gallery):
    return gallery.record.column("SELECT count(*) FROM sightings GROUP BY visit_id ORDER BY min(seen_at), visit_id")
