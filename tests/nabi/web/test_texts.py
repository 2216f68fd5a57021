import ast
import re
from string import Formatter

import pytest

from benchmarks.driving import ROOT
from gallery.catalogue.details import CHOICES, DETAILS
from gallery.store.consent import Consent
from gallery.store.history.entries import Action
from nabi.web.texts import FOLDER, Texts, catalogue
from tests.support.galleries import enrol
from tests.support.importing import run, write_csv
from trainer.jobs.progress import Stage
from trainer.runs import Kind, Status


def flat(language):
    sections = catalogue(language).items()
    return {
        f"{section}.{name}": text for section, texts in sections if section != "errors" for name, text in texts.items()
    }


def blanks(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name}


def calls(*functions):
    for package in ("reid_core", "gallery", "trainer", "nabi/web"):
        for path in (ROOT / package).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text("utf-8"))):
                if isinstance(node, ast.Call) and ast.unparse(node.func) in functions:
                    yield from [word.value for word in node.args if isinstance(word, ast.Constant)][:1]


def test_korean_has_every_text_with_the_same_blanks():
    english, korean = flat("en"), flat("ko")
    assert {key: blanks(text) for key, text in korean.items()} == {key: blanks(text) for key, text in english.items()}


def test_korean_has_every_refusal_and_no_others():
    korean = catalogue("ko")["errors"]
    assert set(korean) == set(calls("NabiError", "TooLittleData", "Unconfirmed", "super().__init__"))
    assert all(blanks(english) == blanks(text) for english, text in korean.items())


def test_every_text_that_is_asked_for_exists():
    templates = "".join(path.read_text("utf-8") for path in FOLDER.rglob("*.html"))
    wanted = set(re.findall(r"""\bt\(\s*["'](\w+\.\w+)["'](?! ~)""", templates))
    wanted |= (
        {f"action.{name}" for name in Action}
        | {f"consent.{name}" for name in Consent}
        | {f"notice.{name}" for name in calls("call.notice")}
    )
    wanted |= {f"detail.{name}" for name in DETAILS}
    wanted |= set(calls("t", "self.t", "page.t", "self.page.t"))
    wanted |= {f"{kind.__name__.lower()}.{name}" for kind in (Kind, Stage, Status) for name in kind}
    wanted |= {f"value.{value}" for values in CHOICES.values() for value in values}
    assert wanted <= set(flat("en"))


@pytest.mark.parametrize(
    ("header", "language"), [("ko-KR,ko;q=0.9", "ko"), ("fr,ko;q=0.8", "ko"), ("en,ko", "en"), ("", "en")]
)
def test_the_browsers_first_language_that_we_have_is_used(header, language):
    assert Texts.for_browser(header).language == language


def test_a_remark_about_a_row_is_wholly_in_the_pages_language(gallery, tmp_path):
    enrol(gallery, "나비", 1, ear_tip="left")
    report = run(gallery, write_csv(tmp_path / "in.csv", {"cat": "나비", "ear_tip": "right"}))
    ((row, remark),) = report.remarks
    korean = Texts("ko")
    assert f"{row}: {remark}" == "line 2: “나비” keeps its ear_tip, “left”."
    assert not re.search("[a-z]", f"{korean.term(row)}: {korean.error(remark)}")
