"""Timings through the page, the HTTP call and the command."""

import statistics
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

import psutil
from playwright.sync_api import Page

from benchmarks.driving import COMMAND, Client, Server, chromium, nabi, server_process, wait_for
from benchmarks.speed.timing import milliseconds, new_photo
from gallery.gallery import Gallery
from gallery.importing.unfinished import unfinished_import
from gallery.store.roles import OPERATOR, Role
from trainer.jobs import background
from trainer.orders import Retrain
from trainer.runs import Runs, Status

ROUNDS = 5
VOLUNTEERS = 20
PAUSE_SECONDS = 5
MEMORY_READINGS = 5
PHOTOS_TO_KEEP_BUSY = 300
# From the click, or the end of the last upload, to the frame after the screen has changed.
WATCH = """() => {
  const root = document.querySelector('#nabi');
  let start = performance.now();
  addEventListener('click', () => (start = performance.now()), { once: true, capture: true });
  performance.clearResourceTimings();
  window.painted = new Promise((done) => new MutationObserver((_, observer) => {
    observer.disconnect();
    const upload = performance.getEntriesByName(location.origin + '/upload').at(-1);
    requestAnimationFrame(() => setTimeout(() => done(performance.now() - (upload?.responseEnd ?? start))));
  }).observe(root, { childList: true }));
}"""
# The browser's own measure, from the finger to the next frame. It reports nothing under 16 ms.
NOTE_SLOWEST_TAP = """window.slowestTap = 16;
new PerformanceObserver((list) => {
  const taps = list.getEntries().filter((entry) => entry.interactionId);
  window.slowestTap = Math.max(slowestTap, ...taps.map((tap) => tap.duration));
}).observe({ type: "event", durationThreshold: 16 });"""
QUEUES = ("review", "duplicates", "suspects", "divided")


def megabytes(server: Server) -> float:
    return psutil.Process(server.process.pid).memory_info().rss / 2**20


def _painted(page: Page, act: Callable[[], object]) -> float:
    page.wait_for_timeout(500)  # lets the last screen's pictures arrive, as a person's pause would
    page.evaluate(WATCH)
    act()
    return page.evaluate("window.painted")


def through_the_page(gallery: Gallery, server: Server) -> dict[str, float]:
    taken: dict[str, list[float]] = {}
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 390, "height": 844})
        page.goto(f"{server.url}/join/{gallery.people.invite('Timer', Role.ADMIN, OPERATOR)}")
        page.click("button")
        page.wait_for_selector(".shell")
        page.evaluate(NOTE_SLOWEST_TAP)

        def timed(name: str, act: Callable[[], object]) -> None:
            taken.setdefault(f"Page: {name}", []).append(_painted(page, act))

        def go(address: str) -> Callable[[], object]:
            return partial(page.evaluate, "(to) => { location.hash = to }", f"#/{address}")

        cats = [cat.id for cat in gallery.cats.search(size=2 * ROUNDS).cats]
        for turn in range(ROUNDS):
            timed("Home", go("identify"))
            page.locator(".face button").nth(turn).click()
            page.wait_for_selector(".toast.passing")
            path = gallery.folder / "photo.jpg"
            path.write_bytes(new_photo())
            timed("upload finished to cards", partial(page.set_input_files, "input[multiple]", path))
            page.locator(".candidate").first.click()
            timed("confirm", page.locator(".slide [name=cat]").first.click)
            page.click("summary")
            page.locator(".candidate").last.click()
            timed("correct", page.locator(".slide [name=cat]").last.click)
            timed("undo", page.locator("#toast button").first.click)
            timed("turn a page", go(f"cats?page={turn % 2}"))
            timed("open a cat", go(f"cat?id={cats[turn]}"))
            _painted(page, go(f"merge?id={cats[turn]}&cat={cats[-1 - turn]}"))
            for radio in page.locator("input[type=radio]").all():
                radio.check()
            timed("merge", page.locator("button.primary").click)
            for queue in QUEUES:
                timed(f"queue, {queue}", go(queue))
            _painted(page, go("review"))
            timed("name a visit in Pending", page.locator(".item .candidate").first.click)
            _painted(page, go(f"cat?id={cats[-1 - turn]}"))
            timed("record a cat as seen", page.locator("button[value=seen]").first.click)
            timed("trapping day", go("trapping?id=1"))
            timed("colony report", go("colony_report"))
            for tab in page.locator(".bar nav a").all():
                _painted(page, tab.click)
        taken["Page: the slowest tap, to its first paint"] = [page.evaluate("slowestTap")]
    return {name: statistics.median(times) for name, times in taken.items()}


def camera(gallery: Gallery, server: Server) -> Callable[[bytes], object]:
    gallery.people.invite("Camera", None, OPERATOR)
    member = next(member for member in gallery.people.all() if member.name == "Camera")
    token = gallery.people.issue_api_token(member.id, OPERATOR)
    client = Client(server.url, headers={"authorization": f"Bearer {token}"})
    return lambda photo: client.post("/api/identify", files={"photo": photo}, data={"keep": "no"}).raise_for_status()


def every_door(gallery: Gallery, scratch: Path) -> dict[str, float]:
    """Milliseconds, but for the memory."""
    photo = new_photo()
    start = time.perf_counter()
    with server_process(gallery.folder) as server:
        ask = camera(gallery, server)
        ask(photo)
        taken = {"Start to first answer": 1000 * (time.perf_counter() - start)}
        taken["HTTP call: identify"] = milliseconds(partial(ask, photo), ROUNDS)
        taken |= through_the_page(gallery, server)
        taken["Server memory, MB"] = megabytes(server)
    path = gallery.folder / "photo.jpg"
    path.write_bytes(photo)
    album = _folder_of(scratch, 1)
    commands: dict[str, list[object]] = {
        "identify": ["identify", path],
        "import --dry-run": ["import", album, "--dry-run"],
        "import": ["import", album],
        "export-model": ["export-model", album.with_name(f"{album.name}-model")],
    }
    for name, words in commands.items():
        taken[f"Command: {name}"] = milliseconds(partial(_succeed, *words, "--data", gallery.folder))
    return taken | {"Command: --help": milliseconds(partial(_succeed, "--help"))}


def _succeed(*words: object) -> None:
    nabi(*words).check_returncode()


def _folder_of(scratch: Path, photos: int) -> Path:
    folder = Path(mkdtemp(dir=scratch))
    (folder / "Chelsea").mkdir(parents=True)
    for number in range(photos):
        (folder / "Chelsea" / f"{number}.jpg").write_bytes(new_photo(1280))
    return folder


def while_busy(gallery: Gallery, scratch: Path) -> dict[str, float]:
    """How many times slower an identification is than on an idle server."""
    photo = new_photo()
    folder = _folder_of(scratch, PHOTOS_TO_KEEP_BUSY)
    runs = Runs(gallery.folder)
    with server_process(gallery.folder) as server:
        admin = Client(server.url).join(gallery, "Timer", Role.ADMIN)
        ask = camera(gallery, server)

        def identify_milliseconds() -> float:
            times = []
            for _ in range(ROUNDS):
                time.sleep(0.7)
                times.append(milliseconds(partial(ask, photo)))
            return statistics.median(times)

        def slowdown(is_going: Callable[[], object]) -> float:
            busy = identify_milliseconds()
            if not is_going():
                raise RuntimeError("The job ended first, so some answers were timed on an idle server.")
            return busy / idle

        idle = identify_milliseconds()
        run = background.start(gallery, Retrain())
        wait_for(lambda: runs.get(run.id).pulse.stage != "starting")
        slower = {"a retrain": slowdown(lambda: runs.get(run.id).status == Status.RUNNING)}
        runs.cancel()
        wait_for(lambda: runs.get(run.id).status != Status.RUNNING)
        with subprocess.Popen([*COMMAND, "import", folder, "--data", gallery.folder], stderr=subprocess.DEVNULL) as job:
            time.sleep(4)
            slower["an import by the command"] = slowdown(lambda: job.poll() is None)
            job.terminate()
        admin.import_as_planned("drop", {f"{number}.jpg": new_photo(1280) for number in range(PHOTOS_TO_KEEP_BUSY)})
        slower["an import on the page"] = slowdown(lambda: unfinished_import(gallery.record, gallery.cats))
    return slower


def crowd(gallery: Gallery, seconds: float) -> str:
    """Each volunteer sends a photo, confirms it, looks at the cats, and pauses for five seconds."""
    with server_process(gallery.folder) as server:
        end = time.monotonic() + seconds
        page_milliseconds = []
        labels = {}

        def volunteer(number: int) -> None:
            client = Client(server.url).join(gallery, f"Volunteer {number}", Role.VOLUNTEER)
            cat = gallery.cats.search(size=VOLUNTEERS).cats[number].id
            while time.monotonic() < end:
                answer_address = client.upload("upload", {"cat.jpg": new_photo(2000)})["go"]
                sighting = int(answer_address.split("visit=")[1])
                for reply in (
                    client.call("page_answer", visit=sighting),
                    client.call("name", sighting=sighting, cat=cat),
                ):
                    if reply["error"]:
                        raise RuntimeError(reply["error"])
                labels[sighting] = cat
                page_milliseconds.append(milliseconds(partial(client.call, "page_cats")))
                time.sleep(PAUSE_SECONDS)

        with ThreadPoolExecutor(VOLUNTEERS) as pool:
            volunteers = pool.map(volunteer, range(VOLUNTEERS))
            memory = []
            for _ in range(MEMORY_READINGS):
                time.sleep(seconds / MEMORY_READINGS)
                memory.append(f"{megabytes(server):.0f}")
            list(volunteers)  # raises a volunteer's error, if there was one
    lost = sum(s.cat_id != labels[s.id] for s in gallery.sightings.get(list(labels)))
    median = statistics.median(page_milliseconds)
    slow = statistics.quantiles(page_milliseconds, n=20)[-1]
    return (
        f"{len(labels)} photos confirmed, no error, {lost} labels lost; memory {', '.join(memory)} MB; "
        f"the Cats page in {median:.0f} ms (95%: {slow:.0f})"
    )
