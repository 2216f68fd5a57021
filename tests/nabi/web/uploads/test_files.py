import io
import socket
import tempfile
import zipfile
from datetime import UTC, datetime

import pytest
from PIL import ExifTags, Image

from benchmarks.driving import Client, wait_for
from gallery.importing.files.entries import read_bytes
from gallery.store.roles import OPERATOR, Role
from reid_core.errors import NabiError
from tests.support.drawn import photo

PLACE = b"Behind the blue gate"


@pytest.fixture
def admin(gallery, url):
    return Client(url).join(gallery, "Ara", Role.ADMIN)


@pytest.fixture
def located():
    """A photo with a place in its GPS tags, padded past the size at which a form's file is usually spooled."""
    exif, jpeg = Image.Exif(), io.BytesIO()
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSAreaInformation: PLACE}
    Image.open(io.BytesIO(photo(1))).save(jpeg, "JPEG", exif=exif)
    assert PLACE in jpeg.getvalue()
    return jpeg.getvalue() + bytes(2**21)


@pytest.fixture
def leaks(gallery, tmp_path, monkeypatch):
    """The files that hold the place. Temporary files are given a name and kept, so that they are searched too."""
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **given: tempfile.NamedTemporaryFile(delete=False, **given))  # noqa: SIM115

    def leaks():
        paths = [*gallery.folder.rglob("*"), *temporary.rglob("*")]
        return [path for path in paths if path.is_file() and PLACE in path.read_bytes()]

    return leaks


def zipped(name, data):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        writer.writestr(name, data)
    return archive.getvalue()


def test_an_abandoned_upload_leaves_no_location_on_disk(site, admin, located, leaks):
    tokens = [admin.store(located), admin.store(zipped("Tom/1.jpg", located))]
    assert leaks() == []
    assert len({path.name for path in site.uploads.folder.iterdir()} - set(tokens)) == 2


def test_a_cut_upload_shows_no_location_and_is_deleted(site, admin, located, leaks):
    cookie = f"{site.cookie_name}={admin.cookies[site.cookie_name]}"
    head = f"POST /upload HTTP/1.1\r\nHost: nabi\r\nCookie: {cookie}\r\nContent-Length: {len(located)}\r\n\r\n"
    with socket.create_connection((admin.base_url.host, admin.base_url.port)) as connection:
        connection.sendall(head.encode() + located[: len(located) // 2])
        wait_for(lambda: any(path.stat().st_size for path in site.uploads.folder.glob("*")))
        assert leaks() == []
    wait_for(lambda: not any(site.uploads.folder.iterdir()))


def test_a_zip_is_imported_without_putting_a_location_on_disk(gallery, site, admin, located, leaks):
    admin.import_as_planned("import_files", {"cats.zip": zipped("Tom/1.jpg", located)})
    site.importing.join()
    assert [cat.name for cat in gallery.cats.search().cats] == ["Tom"]
    assert (leaks(), list(site.uploads.folder.iterdir())) == ([], [])


def test_a_cameras_call_puts_no_location_on_disk(gallery, person, url, located, leaks):
    token = gallery.people.issue_api_token(person("Feeder").id, OPERATOR)
    camera = Client(url, headers={"authorization": f"Bearer {token}"})
    assert camera.post("/api/identify", files={"photo": located}).status_code == 200
    assert leaks() == []


def test_an_upload_reads_back_from_any_position_with_its_name_and_time(site, admin):
    data = bytes(range(251)) * 1000
    (sent,) = site.uploads.received({"file": [admin.store(data)], "file_name": ["a.zip"], "file_time": ["86400000"]})
    assert (sent.name, sent.modified_at) == ("a.zip", datetime(1970, 1, 2, tzinfo=UTC))
    with sent.open() as file:
        for position in (200_001, 17, 0, 250_999):
            file.seek(position)
            assert file.read() == data[position:]


@pytest.mark.parametrize("time", ["", "0", "soon", "9" * 30])
def test_a_time_that_cannot_be_is_not_known(site, time):
    assert site.uploads.received({"file": ["x"], "file_time": [time]})[0].modified_at is None


@pytest.mark.parametrize(
    ("token", "cause"),
    [("too-large:60", "larger than 60 MB"), ("refused:Disk full.", "Disk full"), ("0" * 64, "did not arrive")],
)
def test_a_file_that_is_not_there_gives_its_cause_and_spoils_no_other(site, admin, token, cause):
    missing, whole = site.uploads.received({"file": [token, admin.store(b"cat")]})
    with pytest.raises(NabiError, match=cause):
        read_bytes(missing.open)
    assert read_bytes(whole.open) == b"cat"


def test_an_admin_may_send_more_only_to_the_upload_route(admin):
    large = bytes(61 * 2**20)
    paths = ["/upload", "/gradio_api/run/upload", "/join/upload", "/gradio_api/upload"]
    assert [admin.post(path, content=large).status_code for path in paths] == [200, 413, 413, 404]


def test_one_file_that_two_people_send_at_once_arrives_for_both(gallery, url, admin):
    other = Client(url).join(gallery, "Mina", Role.VOLUNTEER)
    tokens = {client: client.store(photo(1)) for client in (admin, other)}
    replies = [client.call("upload", file=token, file_name="cat.jpg") for client, token in tokens.items()]
    assert [(reply.get("error"), reply["go"].split("?")[0]) for reply in replies] == [(None, "#/answer")] * 2
    assert len(gallery.sightings.all()) == 1


def test_sending_a_photo_never_makes_a_colony(gallery, admin):
    gallery.colonies.add("Park", OPERATOR)
    reply = admin.upload("upload", {"cat.jpg": photo(1)}, colony_id="Prak")
    assert reply["error"] == "That colony no longer exists."
    assert [colony.name for colony in gallery.colonies.all()] == ["Park"]
