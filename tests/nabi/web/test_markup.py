import re

from benchmarks.driving import ROOT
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
