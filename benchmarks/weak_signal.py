"""Time a 12 MP photo from its choosing to its answer, on a weak uplink. Fails above the target."""

import statistics
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Page

from benchmarks.driving import chromium, server_process
from benchmarks.speed.generated import fill
from benchmarks.speed.timing import new_photo, print_row
from gallery.gallery import Gallery
from gallery.store.roles import OPERATOR, Role

BYTES_A_SECOND = 750_000 / 8
WEAK = {"offline": False, "latency": 150, "uploadThroughput": BYTES_A_SECOND, "downloadThroughput": BYTES_A_SECOND}
TARGET_SECONDS = 6
ROUNDS = 5


def seconds_to_answer(page: Page, photo: Path) -> float:
    page.evaluate("document.querySelector('#screen').dataset.old = 1; location.hash = '#/identify'")
    page.wait_for_selector("#screen:not([data-old])")
    start = time.perf_counter()
    page.set_input_files("input[type=file][multiple]", photo)
    page.wait_for_selector(".verdict", timeout=60_000)
    return time.perf_counter() - start


def measure(gallery: Gallery, photos: list[Path]) -> list[float]:
    """The first photo goes on a good signal and is not timed, so that the server has loaded its networks."""
    with server_process(gallery.folder) as server, chromium() as browser:
        page = browser.new_page(viewport={"width": 390, "height": 844})
        page.goto(f"{server.url}/join/{gallery.people.invite('Timer', Role.VOLUNTEER, OPERATOR)}")
        page.click("button")
        page.wait_for_selector(".shell")
        seconds_to_answer(page, photos[0])
        network = page.context.new_cdp_session(page)
        network.send("Network.enable")
        network.send("Network.emulateNetworkConditions", WEAK)
        return [seconds_to_answer(page, photo) for photo in photos[1:]]


def main() -> None:
    with TemporaryDirectory() as name:
        gallery = Gallery(Path(name, "gallery"))
        fill(gallery, sightings=100, cats=25)
        photos = [Path(name, f"{number}.jpg") for number in range(ROUNDS + 1)]
        for photo in photos:
            photo.write_bytes(new_photo())
        print_row("Photo", f"{photos[-1].stat().st_size / 10**6:.1f} MB")
        seconds = measure(gallery, photos)
    print_row("Chosen to answered, median", f"{statistics.median(seconds):.1f} s")
    print_row("Chosen to answered, slowest", f"{max(seconds):.1f} s")
    if statistics.median(seconds) > TARGET_SECONDS:
        sys.exit(f"The median is above the target of {TARGET_SECONDS} s.")


if __name__ == "__main__":
    main()
