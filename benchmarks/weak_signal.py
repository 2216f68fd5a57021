"""Time a phone on a weak signal: opening Nabi, and a photo from its choosing to its answer."""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Page

from benchmarks.driving import chromium, server_process
from benchmarks.speed.generated import fill
from benchmarks.speed.timing import busy_photo, new_photo, print_row
from gallery.gallery import Gallery
from gallery.store.roles import OPERATOR, Role
from trainer.execution import run_now
from trainer.orders import Retrain

BYTES_A_SECOND = 750_000 / 8
WEAK = {"offline": False, "latency": 150, "uploadThroughput": BYTES_A_SECOND, "downloadThroughput": BYTES_A_SECOND}
PAUSE_MS = 3000  # lets the last screen's pictures arrive, as a person's pause would
# The page's own clock, so that the driver's delays do not count.
NOTE_TIMES = """window.times = {};
const look = () => {
  const camera = document.querySelector("input[capture]")?.parentElement;
  if (camera && getComputedStyle(camera).display === "flex") times.camera ??= performance.now();
  if (document.querySelector(".shell")) times.home ??= performance.now();
  else requestAnimationFrame(look);
};
requestAnimationFrame(look);"""
BYTES_SO_FAR = """["navigation", "resource"].flatMap((type) => performance.getEntriesByType(type))
  .filter(({ name }) => !name.includes("/picture/")).reduce((sum, entry) => sum + entry.transferSize, 0)"""


def time_opening(page: Page, url: str, name: str) -> None:
    page.goto("about:blank")
    page.goto(url, wait_until="commit")
    page.wait_for_function("window.times?.home")
    times, kilobytes = page.evaluate("times"), page.evaluate(BYTES_SO_FAR) / 1000
    print_row(name, f"camera {times['camera'] / 1000:.1f} s, Home {times['home'] / 1000:.1f} s, {kilobytes:.0f} kB")
    page.wait_for_load_state("networkidle", timeout=120_000)


def seconds_to_answer(page: Page, photo: Path) -> float:
    page.evaluate("document.querySelector('#screen').dataset.old = 1; location.hash = '#/identify?colony=0'")
    page.wait_for_selector("#screen:not([data-old])")
    page.wait_for_timeout(PAUSE_MS)
    start = time.perf_counter()
    page.set_input_files("input[type=file][multiple]", photo)
    page.wait_for_selector(".verdict", timeout=60_000)
    return time.perf_counter() - start


def measure(gallery: Gallery, photos: list[Path]) -> None:
    with server_process(gallery.folder) as server, chromium() as browser:
        # The emulation does not reach a service worker's requests, so there is none.
        page = browser.new_page(viewport={"width": 390, "height": 844}, service_workers="block")
        page.add_init_script(NOTE_TIMES)
        page.request.post(f"{server.url}/join/{gallery.people.invite('Timer', Role.VOLUNTEER, OPERATOR)}")
        network = page.context.new_cdp_session(page)
        network.send("Network.enable")
        network.send("Network.emulateNetworkConditions", WEAK)
        time_opening(page, server.url, "First visit")
        time_opening(page, server.url, "Later visit")
        for photo in photos:
            print_row(f"{photo.name}, {photo.stat().st_size / 10**6:.1f} MB", f"{seconds_to_answer(page, photo):.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", nargs="*", type=Path, help="real photos, to time beside two generated ones")
    args = parser.parse_args()
    with TemporaryDirectory() as name:
        gallery = Gallery(Path(name, "gallery"))
        fill(gallery, sightings=100, cats=25)
        run_now(gallery, Retrain())  # or the server would start this run while the photos are timed
        plain, busy = Path(name, "plain.jpg"), Path(name, "busy.jpg")
        plain.write_bytes(new_photo())
        busy.write_bytes(busy_photo())
        measure(gallery, [plain, busy, *args.photos])


if __name__ == "__main__":
    main()
