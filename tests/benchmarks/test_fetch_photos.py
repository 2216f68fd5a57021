import io
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from PIL import Image

from benchmarks.fetch_photos import PUBLIC_SETS, main
from benchmarks.photo_sets.galleries import SETS
from benchmarks.photo_sets.listing import LISTS, fingerprint_of, read_list, write_list
from benchmarks.photo_sets.scoring import COLUMNS, read_table, write_table
from reid_core.images.decoding import decode
from tests.support.drawn import draw, saved, turned

SOUTH, NORTH, SHELTER = PUBLIC_SETS["campus"].repositories
(FEEDERS,) = PUBLIC_SETS["street"].repositories
REDUCED = (240, 160)


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        """The tests read what the script itself prints."""


@pytest.fixture
def fetch(tmp_path):
    """Runs the script against a stand-in for the repositories' host."""
    with HTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=tmp_path / "host")) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        options = ["--host", f"http://127.0.0.1:{server.server_port}", "--lists", str(tmp_path)]
        yield lambda name: main([str(tmp_path / "fetched"), "--set", name, *options])
        server.shutdown()


def publish(tmp_path, repository, files):
    path = tmp_path / "host" / repository.name / "archive" / f"{repository.commit}.tar.gz"
    path.parent.mkdir(parents=True)
    with tarfile.open(path, "w:gz") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return path


def list_set(tmp_path, name, files):
    """Writes a set and its list, and returns the set's folder."""
    folder = tmp_path / name
    for file, data in files.items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_bytes(data)
    rows = [{"file": file, "cat": file.split("/")[0], "colony": "Gate", "visit": file} for file in files]
    write_table(folder / "photos.csv", rows, COLUMNS)
    write_list(folder, tmp_path / f"{name}.csv")
    return folder


@pytest.fixture
def campus(tmp_path):
    coats = {"mo/01.jpg": 10, "bo/01.jpg": 20, "jo/01.jpg": 30}
    return list_set(tmp_path, "campus", {file: saved(draw(coat).resize(REDUCED)) for file, coat in coats.items()})


def files_of(folder):
    return [row["file"] for row in read_table(folder / "photos.csv")]


def test_a_set_is_rebuilt_upright_and_reduced_whatever_its_files_are_called(tmp_path, campus, fetch):
    publish(tmp_path, SOUTH, {"a/README.md": b"Cats", "a/猫.JPG": turned(draw(10), 6), "a/more.jpg": saved(draw(40))})
    publish(tmp_path, NORTH, {"b/7.png": saved(draw(20), "PNG")})
    publish(tmp_path, SHELTER, {"c/empty.jpg": b"", "c/Jo-1.jpeg": saved(draw(30))})
    fetch("campus")

    fetched = tmp_path / "fetched" / "campus"
    assert read_table(fetched / "photos.csv") == read_table(campus / "photos.csv")
    assert len(list(fetched.glob("*/*"))) == 3
    for file in files_of(campus):
        got, wanted = (np.asarray(Image.open(folder / file), float) for folder in (fetched, campus))
        assert np.abs(got - wanted).mean() < 3
    assert f"{SOUTH.name} at {SOUTH.commit} (MIT)" in (fetched / "CREDITS.txt").read_text()


def test_photos_that_are_absent_or_only_thumbnails_are_named_and_left_out(tmp_path, campus, fetch, capsys):
    publish(tmp_path, SOUTH, {"a/1.jpg": saved(draw(10))})
    publish(tmp_path, NORTH, {"b/thumbnail.jpg": saved(draw(20).resize((120, 80)))})
    publish(tmp_path, SHELTER, {"c/other.jpg": saved(draw(30, shot=1))})
    with pytest.raises(SystemExit, match="Some photos are missing"):
        fetch("campus")
    assert capsys.readouterr().err.splitlines() == ["Not found: campus/bo/01.jpg", "Not found: campus/jo/01.jpg"]
    assert files_of(tmp_path / "fetched" / "campus") == ["mo/01.jpg"]


def test_a_repository_that_is_gone_or_cut_off_does_not_stop_the_others(tmp_path, campus, fetch, capsys):
    cut = publish(tmp_path, NORTH, {"b/1.jpg": saved(draw(20))})
    cut.write_bytes(cut.read_bytes()[:2000])
    publish(tmp_path, SHELTER, {"c/1.jpg": saved(draw(30))})
    with pytest.raises(SystemExit, match="Some photos are missing"):
        fetch("campus")
    errors = capsys.readouterr().err
    assert f"Could not fetch all of {SOUTH.name}: HTTP Error 404" in errors
    assert f"Could not fetch all of {NORTH.name}" in errors
    assert files_of(tmp_path / "fetched" / "campus") == ["jo/01.jpg"]


def test_feeder_frames_keep_their_bytes_and_are_not_taken_for_their_neighbours(tmp_path, fetch):
    first, second, unlisted = frames = [saved(draw(10).rotate(turn), "WEBP") for turn in (0, 0.4, -0.4)]
    assert len({fingerprint_of(decode(frame).image) for frame in frames}) == 3
    list_set(tmp_path, "street", {"mo/01.webp": first, "mo/02.webp": second})
    publish(tmp_path, FEEDERS, {"a.webp": unlisted, "b.webp": second, "c.webp": first, "d.webp": unlisted})
    fetch("street")
    assert [path.read_bytes() for path in sorted((tmp_path / "fetched").glob("street/mo/*"))] == [first, second]


@pytest.mark.slow
@pytest.mark.parametrize("name", SETS)
def test_each_list_holds_the_labels_of_its_set_and_tells_its_photos_apart(name, photos):
    listed = read_list(LISTS / f"{name}.csv")
    assert [photo.labels for photo in listed] == read_table(photos / name / "photos.csv")
    assert len({photo.fingerprint for photo in listed}) == len(listed)
    assert name in PUBLIC_SETS
