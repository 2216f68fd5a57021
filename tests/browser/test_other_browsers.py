"""The main journey and the offline one in Firefox, and in WebKitGTK, which has Safari's engine."""

import os
import shutil
import subprocess
from base64 import b64encode
from contextlib import ExitStack

import pytest
from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from benchmarks.driving import free_port
from benchmarks.speed.timing import new_photo
from gallery.store.roles import OPERATOR, Role
from tests.support.drawn import photo
from tests.support.galleries import enrol
from tests.support.pages import CHOOSE_FILES, CHOOSER, IS_KEPT
from tests.support.servers import serving

pytestmark = pytest.mark.slow

PATIENCE_SECONDS = 60


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"{names[0]} is not installed")


def firefox(_):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.add_argument("-headless")
    return webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver")))


def webkit(running):
    driver = program("WebKitWebDriver")
    screen = running.enter_context(subprocess.Popen([program("Xvfb"), "-displayfd", "1"], stdout=subprocess.PIPE))
    running.callback(screen.terminate)
    env = os.environ | {"DISPLAY": f":{int(screen.stdout.readline())}"}
    return webdriver.WebKitGTK(service=webdriver.WebKitGTKService(driver, env=env))


class Phone:
    def __init__(self, driver):
        self.driver = driver

    def until(self, condition):
        """A redraw may replace an element, or cover it for a moment, so a step that fails is tried again."""
        waiting = WebDriverWait(self.driver, PATIENCE_SECONDS, 0.1, ignored_exceptions=[WebDriverException])
        return waiting.until(lambda _: condition())

    def run(self, function, argument):
        return self.driver.execute_script(f"return ({function})(arguments[0])", argument)

    def sees(self, text):
        self.until(lambda: text in self.driver.execute_script("return document.body.innerText"))

    def tap(self, selector):
        self.until(lambda: not self.driver.find_elements(By.CSS_SELECTOR, ".settling"))
        self.until(lambda: self.driver.find_element(By.CSS_SELECTOR, selector).click() or True)

    def choose(self, data):
        self.until(lambda: self.driver.find_elements(By.CSS_SELECTOR, f".start {CHOOSER}"))
        self.run(CHOOSE_FILES, [CHOOSER, [b64encode(data).decode()]])

    def open_anew(self, url):
        """Firefox's driver reloads past the service worker, as Shift does."""
        self.driver.get("about:blank")
        self.driver.get(url)

    def go_home(self):
        self.tap(".bar nav a")
        self.sees("Tap each cat")


@pytest.fixture(params=[firefox, webkit])
def other_phone(request):
    with ExitStack() as running:
        driver = running.enter_context(request.param(running))
        driver.set_window_size(500, 900)
        yield Phone(driver)


def sign_in(phone, gallery, url):
    phone.driver.get(f"{url}/join/{gallery.people.invite('Jun', Role.VOLUNTEER, OPERATOR)}")
    phone.tap("button")
    phone.sees("Tap each cat")


def sent(gallery):
    return [sighting for sighting in gallery.sightings.all() if sighting.person == "Jun"]


def test_identifying_comparing_naming_and_shrinking(other_phone, gallery, url):
    phone, tom = other_phone, enrol(gallery, "Tom", 10)
    sign_in(phone, gallery, url)
    phone.choose(photo(10, shot=5))
    phone.sees("This is Tom.")
    phone.tap(".candidate")
    phone.tap(".slide [name=cat]")
    phone.sees("Recorded as Tom.")
    phone.tap(".named h2 + a")
    phone.tap("[data-click=draw-card]")
    phone.sees("Save the picture")
    phone.tap("#share-card button:last-child")
    phone.go_home()
    phone.choose(new_photo())
    phone.sees("Your photo")
    assert [sighting.cat_id for sighting in sent(gallery)] == [tom, None]
    assert gallery.photos.image(sent(gallery)[1].photo).width <= 1600


def test_the_app_starts_with_no_server_and_its_outbox_is_sent_later(other_phone, gallery, site):
    phone, tom, port = other_phone, enrol(gallery, "Tom", 10), free_port()
    with serving(site, port) as url:
        sign_in(phone, gallery, url)
        for path in ("/", "/kept/identify?", "/kept/kept_cats?"):
            phone.until(lambda path=path: phone.run(IS_KEPT, path))
    phone.open_anew(url)
    phone.sees("Last updated")
    phone.tap(".face button")
    phone.sees("Not sent yet")
    phone.choose(photo(10, shot=5))
    phone.sees("Waiting in the outbox, under Me: 2")
    with serving(site, port):
        phone.open_anew(url)
        phone.sees("This is Tom.")
    assert [event.kind for event in gallery.timeline.of_cat(tom)] == ["seen"]
    assert len(sent(gallery)) == 1
