import re

from benchmarks.driving import ROOT, Client
from gallery.store.roles import Role
from nabi.web.assembly import STATIC
from nabi.web.rendering import FOLDER

LONGEST_LINE = 120


def test_no_line_of_markup_script_or_style_is_too_long():
    paths = [path for path in FOLDER.rglob("*") if path.suffix in (".html", ".js", ".css", ".svg")]
    too_long = [
        f"{path.name}:{number}"
        for path in paths
        for number, line in enumerate(path.read_text("utf-8").splitlines(), start=1)
        if len(line) > LONGEST_LINE
    ]
    assert paths
    assert too_long == []


def test_the_manual_lists_every_data_attribute_and_no_others():
    templates = "".join(path.read_text("utf-8") for path in FOLDER.rglob("*.html"))
    manual = (ROOT / "docs/pages.md").read_text("utf-8")
    used = set(re.findall(r"\bdata-[a-z-]+", templates))
    listed = set(re.findall(r"^\| `(data-[a-z-]+)`", manual, re.MULTILINE))
    assert used
    assert used == listed


def test_every_style_comes_in_one_request_and_an_unchanged_sheet_is_not_sent_again(url):
    client = Client(url)
    sheet = client.get("/nabi/nabi.css")
    parts = [path.read_text("utf-8") for path in STATIC.glob("styles/*.css")]
    assert {sheet.text.count(part) for part in parts} == {1}
    assert "@import" not in sheet.text
    assert client.get("/nabi/nabi.css", headers={"if-none-match": sheet.headers["etag"]}).status_code == 304
    assert client.get("/nabi/nabi.css", headers={"if-none-match": '"older"'}).text == sheet.text


def test_a_page_that_finds_no_scripts_in_folders_cannot_renew_its_offline_copy(gallery, url):
    client = Client(url).join(gallery, "Jun", Role.VOLUNTEER)
    assert [client.get("/", headers={"x-nabi-fresh": kind}).status_code for kind in "12"] == [409, 200]


def test_the_page_is_compressed_and_names_files_that_a_browser_may_keep(gallery, url):
    client = Client(url).join(gallery, "Jun", Role.VOLUNTEER)
    page = client.get("/")
    assert page.num_bytes_downloaded < 15_000
    assert "Jun" not in page.text
    script = re.search(r"/nabi/\w+/app.js", page.text)[0]
    assert "max-age" in client.get(script).headers["cache-control"]
    assert "no-cache" in client.get("/nabi/service-worker.js").headers["cache-control"]
