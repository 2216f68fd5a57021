import pytest

from benchmarks.driving import Client
from gallery.store.roles import Role
from tests.support.drawn import photo
from tests.support.galleries import contents, enrol

TABLES = ("photos", "sightings", "visits", "suggestions", "clarities", "changes", "events", "cats")


def all_that_is_stored(gallery):
    files = sorted(path for name in ("photos", "thumbnails", "uploads") for path in gallery.folder.glob(f"{name}/**/*"))
    return contents(gallery, TABLES), files, gallery.record.value("SELECT count(*) FROM features")


@pytest.mark.parametrize(
    ("file", "is_answered"), [(photo(1, shot=5), True), (b"not a photo", False)], ids=["cat", "text"]
)
def test_checking_stores_nothing(gallery, url, file, is_answered):
    enrol(gallery, "Tom", 1, status="missing")
    client, before = Client(url).join(gallery, "Jun", Role.VOLUNTEER), all_that_is_stored(gallery)
    reply = client.upload("check_photos", {"lost.jpg": file})
    assert ("Missing" in (reply["html"] or ""), bool(reply["error"])) == (is_answered, not is_answered)
    assert "data-call" not in (reply["html"] or "")
    assert all_that_is_stored(gallery) == before
    assert not any(b"base64" in path.read_bytes() for path in gallery.folder.glob("record.sqlite*"))
