import io
import zipfile

import pytest

from benchmarks.driving import Client
from gallery.importing.unfinished import note_start
from gallery.store.roles import OPERATOR, Role
from nabi.web.site import Site
from tests.support.drawn import photo
from tests.support.galleries import enrol, find
from tests.support.servers import serving


@pytest.fixture
def admin(gallery, url):
    return Client(url).join(gallery, "Ara", Role.ADMIN)


def test_the_page_shows_the_whole_result_until_it_is_dismissed(gallery, site, admin):
    files = {"in/<b>/1.jpg": photo(1, 2), "in/<b>/1.xmp": b"", "in/Bo/bad.jpg": b""}
    admin.import_as_planned("import_files", files)
    site.importing.join()
    html = admin.call("page_data")["html"]
    link = f'<a href="#/cat?id={find(gallery, "<b>")}">&lt;b&gt;</a>'
    assert all(words in html for words in ("1 added", link, "1.xmp", "Bo/bad.jpg", "several cats"))
    admin.call("dismiss_import")
    assert "import-result" not in admin.call("page_data")["html"]


def test_after_a_restart_the_page_says_what_an_interrupted_import_stored(gallery, opened):
    enrol(gallery, "Earlier", 2)
    note_start(gallery.record, OPERATOR)
    enrol(gallery, "Tom", 1, range(3))
    with serving(Site(opened())) as url:
        admin = Client(url).join(gallery, "Ara", Role.ADMIN)
        html = admin.call("page_data")["html"]
        assert all(words in html for words in ("interrupted", "stored: 3.", ">Tom<", "same files again"))
        assert "Earlier" not in html
        admin.call("dismiss_import")
        assert "interrupted" not in admin.call("page_data")["html"]


def test_dropped_photos_go_to_a_chosen_colony_and_never_make_one(gallery, site, admin):
    gallery.colonies.add("NA", OPERATOR)
    assert admin.upload("drop", {"a.jpg": photo(1)}, colony_id="7")["error"] == "That colony no longer exists."
    admin.import_as_planned("drop", {"IMG_20240305_152011.jpg": photo(1)}, colony_id="1")
    site.importing.join()
    assert [(one.colony, one.seen_at) for one in gallery.sightings.all()] == [("NA", "2024-03-05T15:20:11")]
    assert (len(gallery.colonies.all()), site.importing.unfinished) == (1, None)


def test_an_export_shows_what_it_lacks_and_then_offers_the_rest(gallery, admin):
    enrol(gallery, "Tom", 1)
    lost = gallery.sightings.all()[0].photo
    gallery.photos.path(lost).unlink()
    html = admin.call("export")["html"]
    assert lost in html
    assert len(zipfile.ZipFile(io.BytesIO(admin.get("/export.zip").content)).namelist()) == 3
    assert list(gallery.folder.rglob("*.zip")) == []


def test_a_backup_needs_a_full_path_and_says_when_it_is_on_the_gallerys_disk(admin, tmp_path):
    assert "full path" in admin.call("back_up", folder="USB drive")["error"]
    assert "same disk" in admin.call("back_up", folder=str(tmp_path / "backup"))["notice"]
