import os
from pathlib import Path

import pytest
from hypothesis import settings

from gallery.gallery import Gallery
from gallery.store.roles import OPERATOR, Role
from nabi.web.site import Site
from tests.support.drawn import TINY, TINY_STARTER, DrawnVision
from tests.support.servers import serving

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
for name in ("NABI_DATA", "NABI_BACKUP", "NABI_URL", "NABI_BACKBONE", "NABI_ADMIN_TOKEN"):
    os.environ.pop(name, None)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI has the photos, the browser and the proxy, so there a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("CI") and os.environ.get("NABI_TEST_PHOTOS"):
        report.outcome = "failed"
    return report


def pytest_collection_modifyitems(items):
    """The tests on real photos take longest, so they start first and no worker is left with them at the end."""
    items.sort(key=lambda item: not ("photos" in item.fixturenames and item.get_closest_marker("slow")))


@pytest.fixture(scope="session", autouse=True)
def starters(tmp_path_factory):
    """Through the environment, so that the trainer's own process finds the tiny backbone's starter too."""
    folder = tmp_path_factory.mktemp("starters")
    TINY_STARTER.save(folder, TINY)
    os.environ["NABI_STARTERS"] = str(folder)


@pytest.fixture(scope="session")
def photos():
    if not os.environ.get("NABI_TEST_PHOTOS"):
        pytest.skip("NABI_TEST_PHOTOS does not name a folder of real photos")
    return Path(os.environ["NABI_TEST_PHOTOS"]).resolve()


@pytest.fixture
def opened(tmp_path):
    """Opens a data folder as a new process would."""
    return lambda name="data": Gallery(tmp_path / name, DrawnVision(), TINY)


@pytest.fixture
def gallery(opened):
    return opened()


@pytest.fixture
def person(gallery):
    def add(name, role=Role.VOLUNTEER):
        return gallery.people.invited_by(gallery.people.invite(name, role, OPERATOR))

    return add


@pytest.fixture
def site(gallery):
    return Site(gallery)


@pytest.fixture
def url(site):
    with serving(site) as address:
        yield address
