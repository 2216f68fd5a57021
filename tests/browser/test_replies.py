"""What the page does with each kind of reply. The replies are written here, so that no handler's wording matters."""

import pytest
from playwright.sync_api import expect

from gallery.store.roles import Role
from tests.support.drawn import photo
from tests.support.galleries import enrol, send
from tests.support.pages import calls_to, choose, go, key, press, sees

pytestmark = pytest.mark.slow

QUESTION = """<h2>Sure?</h2><div class="row">
<button name="sure" value="1">Yes</button><button name="_seen" value="99">Replace</button>
<button name="cat" value="7" data-call="name">That cat</button><button>No</button></div>"""


def reply_once(page, handler, **reply):
    page.route(f"**/run/{handler}", lambda route: route.fulfill(json={"data": [reply]}), times=1)


def add_colony(page, **reply):
    go(page, "colonies")
    reply_once(page, "add_colony", **reply)
    page.locator("[data-call=add_colony] input[name=name]").fill("Park")
    page.keyboard.press("Enter")


@pytest.mark.parametrize(
    ("button", "handler", "added"),
    [
        ("Yes", "add_colony", {"sure": ["1"]}),
        ("Replace", "add_colony", {"_seen": ["99"]}),
        ("That cat", "name", {"cat": ["7"]}),
    ],
)
def test_an_answer_sends_the_action_again_with_a_new_id(sign_in, button, handler, added):
    page = sign_in(Role.CURATOR)
    asked, answered = calls_to(page, "add_colony"), calls_to(page, handler)
    add_colony(page, question=QUESTION)
    sees(page, "Sure?")
    with page.expect_response(f"**/run/{handler}"):
        press(page, button)
    assert answered[-1].pop("_id") != asked[0].pop("_id")
    assert answered[-1] == asked[0] | added


@pytest.mark.parametrize("decline", [lambda page: press(page, "No"), lambda page: key(page, "Escape")])
def test_declining_a_question_redraws_and_keeps_the_text(sign_in, gallery, decline):
    page = sign_in(Role.CURATOR)
    add_colony(page, question=QUESTION)
    sees(page, "Sure?")
    enrol(gallery, "Tom", 1, colony="Dock")
    decline(page)
    sees(page, "Dock")
    expect(page.locator("[data-call=add_colony] input[name=name]")).to_have_value("Park")


def test_a_warning_outlasts_the_next_notice_until_it_is_closed(sign_in):
    page = sign_in(Role.CURATOR)
    add_colony(page, notice="Written.", warnings=["<b>One</b> photo is lost."])
    expect(page.locator(".toast.warn span")).to_have_text("Written.\n<b>One</b> photo is lost.")
    add_colony(page, notice="Again.")
    sees(page, "Again.")
    page.locator(".toast.warn").get_by_role("button", name="Close").click()
    expect(page.locator(".toast.warn")).to_have_count(0)


def test_going_back_never_leaves_the_app(sign_in, gallery, url):
    (sighting,) = send(gallery, photo(1))
    page = sign_in(Role.CURATOR)
    go(page, "colonies")
    go(page, f"sighting?id={sighting}")
    new_tab = page.context.new_page()
    new_tab.goto(page.url)
    for tab, address in ((page, "colonies"), (new_tab, "cats")):
        reply_once(tab, "remove", back=True, go="#/cats")
        press(tab, "Remove")
        expect(tab).to_have_url(f"{url}/#/{address}")


def test_a_retry_has_the_same_id_and_uploads_nothing_twice(sign_in):
    page, uploads = sign_in(), []
    calls = calls_to(page, "upload")
    page.on("request", lambda request: uploads.append(request.url.count("/") == 3 and request.url.endswith("/upload")))
    page.route("**/run/upload", lambda route: route.abort(), times=1)
    choose(page, photo(1), photo(1, shot=1))
    press(page, "Try again")
    expect(page.locator(".own img")).to_have_count(2)
    assert (calls[0], sum(uploads)) == (calls[1], 2)


def test_a_file_that_is_too_large_or_refused_stops_no_other(sign_in, url, tmp_path):
    files = {"huge.jpg": bytes(61 * 2**20), "refused.jpg": photo(2), "good.jpg": photo(1)}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    page = sign_in()
    calls = calls_to(page, "upload")
    page.route(f"{url}/upload", lambda route: route.fulfill(status=400, json={"error": "Disk full."}), times=1)
    with page.expect_response("**/run/upload"):
        page.set_input_files("input[multiple]", [tmp_path / name for name in files])
        press(page, "One cat")
    assert calls[0]["file_name"] == list(files)
    assert calls[0]["file"][:2] == ["too-large:60", "refused:Disk full."]
    sees(page, "huge.jpg: The file is larger than 60 MB.")
    expect(page.locator(".own img")).to_have_count(1)
