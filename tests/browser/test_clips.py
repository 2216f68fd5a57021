import pytest
from playwright.sync_api import expect

from tests.support.clips import clip
from tests.support.galleries import enrol
from tests.support.pages import sees

pytestmark = pytest.mark.slow

PLACE = "+37.5665+126.9780+038.000/"


def test_a_clip_is_answered_and_its_place_stays_on_the_phone(gallery, sign_in, monkeypatch):
    enrol(gallery, "Tom", 10)
    arrived = []
    prepare = gallery.clips.prepare
    monkeypatch.setattr(gallery.clips, "prepare", lambda data, name: arrived.append(data) or prepare(data, name))
    data = clip(10, container="mov", tags={"com.apple.quicktime.location.ISO6709": PLACE})
    page = sign_in()
    expect(page.locator("input[capture]")).to_have_attribute("accept", "image/*")
    page.set_input_files("input[multiple]", {"name": "cat.mov", "mimeType": "video/quicktime", "buffer": data})
    expect(page.locator(".own img")).to_have_count(3)
    sees(page, "Tom")
    assert arrived == [data.replace(PLACE.encode(), b"+00.0000+000.0000+000.000/")] != [data]
    assert not list(gallery.folder.glob("uploads/*"))
