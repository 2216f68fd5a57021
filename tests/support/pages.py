"""A browser, and what people do on its page."""

from base64 import b64encode
from urllib.parse import parse_qs

from playwright.sync_api import expect

from benchmarks.driving import chromium_path, wait_for

# Chromium draws its address bar as a web page for each new context, which costs as much as loading Nabi.
# This list replaces Playwright's own, so its second line repeats what the tests need of that.
UNUSED_FEATURES = """
    WebUIOmniboxPopup WebUIOmniboxAimPopup WebUIOmniboxFullPopup InitialWebUI SpareRendererForSitePerProcess
    DestroyProfileOnBrowserClose HttpsUpgrades HttpsFirstBalancedModeAutoEnable MediaRouter PaintHolding
    NetworkTimeServiceQuerying OptimizationHints Translate AvoidUnnecessaryBeforeUnloadCheckSync
"""
# Shortens the page's pauses: settling, polling, the bulk upload's retry and the watch on hand-overs.
# Playwright's own clock would also empty `performance`, where the page finds the files to keep for no signal.
QUICK_CLOCK = """{
  const shorter = new Map([[450, 0], [1000, 250], [2000, 200], [3000, 300]]);
  const real = window.setTimeout;
  window.setTimeout = (work, delay, ...rest) => real(work, shorter.get(delay) ?? delay, ...rest);
}"""
CHOOSER = "input[type=file][multiple]"
# Playwright finds an input and fills it in two steps, and a redraw between them would drop the files.
# A person's files survive that, because the page holds on to the input that was tapped.
CHOOSE_FILES = """([selector, photos]) => {
  const chosen = new DataTransfer();
  for (const [number, text] of photos.entries()) {
    const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
    chosen.items.add(new File([bytes], `${number}.jpg`, { type: "image/jpeg" }));
  }
  const input = document.querySelector(selector);
  input.files = chosen.files;
  input.dispatchEvent(new Event("change", { bubbles: true }));
}"""
IS_KEPT = "async (path) => Boolean(await caches.match(path, { ignoreVary: true }))"


def launch_options(*arguments):
    features = f"--disable-features={','.join(UNUSED_FEATURES.split())}"
    return {"executable_path": chromium_path(), "args": [features, "--disable-gpu", *arguments]}


def script(page, name):
    """The address of one of the page's running modules, for `import`."""
    return page.locator(f"link[href$='/{name}']").get_attribute("href")


def until_kept(page, *paths):
    for path in paths:
        wait_for(lambda path=path: page.evaluate(IS_KEPT, path))


def go(page, address):
    page.evaluate("document.querySelector('#screen').dataset.old = 1")
    page.evaluate(
        "(to) => (location.hash === to ? dispatchEvent(new Event('hashchange')) : (location.hash = to))", f"#/{address}"
    )
    page.wait_for_selector("#screen:not([data-old])")


def choose(page, *photos, showing="One cat", within=""):
    """`showing` is the answer to Home's question about several photos."""
    chooser = f"{within} {CHOOSER}"
    page.wait_for_selector(chooser, state="attached")
    is_asked = len(photos) > 1 and page.locator("template.if-several").count()
    page.evaluate(CHOOSE_FILES, [chooser, [b64encode(data).decode() for data in photos]])
    if is_asked:
        press(page, showing)


def identify(page, *photos):
    go(page, "identify")
    choose(page, *photos)
    page.wait_for_selector(".verdict")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).or_(page.get_by_role("link", name=name, exact=True)).first.click()


def settled(page):
    """Taps and keys do nothing for a moment after something has appeared."""
    page.wait_for_selector(".settling", state="detached")


def key(page, name):
    settled(page)
    page.keyboard.press(name)


def hold(page, handler):
    """Keeps the next call to a handler from the server. Returns a function that lets it go on."""
    held = []
    page.route(f"**/run/{handler}", lambda route: held.append(route), times=1)

    def release():
        while not held:
            page.wait_for_timeout(20)
        held[0].continue_()

    return release


def calls_to(page, handler):
    """A list that fills with the fields of each call."""
    calls = []

    def note(request):
        if request.url.endswith(f"/run/{handler}"):
            calls.append(parse_qs(request.post_data_json["data"][0]))

    page.on("request", note)
    return calls


def unfold(page, summary):
    heading = page.locator(f"summary:text-is('{summary}')").first
    if not heading.evaluate("(summary) => summary.parentElement.open"):
        heading.click()


def from_more(page, name):
    unfold(page, "More")
    press(page, name)


def name_from_comparison(page, place):
    """Names the cat at this place among the candidates, counted from 0."""
    page.locator(".candidate").nth(place).click()
    page.locator(".slide").nth(place).locator("[name=cat]").click()


def ask_a_curator(page):
    unfold(page, "More")
    page.get_by_label("Ask a curator").press("Enter")


def type_new_name(page, name):
    field = page.get_by_label("The new cat's name")
    field.wait_for(state="attached")
    if not field.is_visible():
        unfold(page, "New cat")
    field.fill(name)


def name_new(page, name):
    type_new_name(page, name)
    page.keyboard.press("Enter")
    sees(page, f"Recorded as {name}.")


def sees(page, text):
    expect(page.get_by_text(text).locator("visible=true").first).to_be_visible()


def shows_its_pictures(page):
    page.wait_for_function("[...document.querySelectorAll('.pair img')].every((image) => image.naturalWidth > 0)")
