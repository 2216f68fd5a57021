import inspect
import io
import re
import shutil
from dataclasses import fields

import pytest

from benchmarks.driving import Client
from gallery.catalogue.care.events import EventKind
from gallery.catalogue.details import CHOICES, DETAILS, EarTip
from gallery.store.migrations.format_3_files import FIRST_RELEASE
from gallery.store.roles import Role
from gallery.tables.columns import COLUMN_CHOICES
from nabi import labels, locales
from nabi.locales import browser_language, is_translated, keeps_placeholders, languages, read_catalogue
from nabi.locales.updating import TAKE_A_SENTENCE, texts_in_code, texts_in_template, update
from nabi.reach import Reach
from nabi.texts import ENGLISH, Texts
from nabi.web.rendering import render
from reid_core.errors import NabiError
from tests.support.galleries import enrol
from tests.support.importing import run, write_csv
from tests.support.servers import serving
from trainer.evaluation.results import RANKING_FIGURES, StoredError, VerdictRates
from trainer.jobs.effects import Effect

KOREAN = Texts("ko")
MADE_UP = Texts("pt-BR")
MADE_UP_FILE = r"""
msgid ""
msgstr ""
"Content-Type: text/plain; charset=utf-8\n"
"Plural-Forms: nplurals=3; plural=(n == 1 ? 0 : n == 2 ? 1 : 2);\n"

msgid "Nabi"
msgstr "<b>Zabi</b>"

msgid "Overview"
msgstr "Zoverview"

msgid "Your role does not allow this."
msgstr "Zno."

msgctxt "tab"
msgid "Admin"
msgstr "Zadmin"

msgid "{n} cat"
msgid_plural "{n} cats"
msgstr[0] "one zat"
msgstr[1] "{n} zata"
msgstr[2] "{n} zatu"

msgid "{n} photo"
msgid_plural "{n} photos"
msgstr[0] "{n} zoto"
msgstr[1] ""
msgstr[2] ""

#, fuzzy
msgid "Save"
msgstr "Zave"

msgid "Run {run}"
msgstr "Zun {zun}"

msgid "Page {n}"
msgstr "Zage {n"

msgid "Split {name}"
msgstr "Zplit {name:.1%}"

msgid "Group {n}"
msgstr "Zroup"
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The languages are English and a made-up one, which has taken the name of Brazilian Portuguese."""
    folder = tmp_path / "locales"
    folder.mkdir()
    (folder / "pt_BR.po").write_text(MADE_UP_FILE, "utf-8")
    monkeypatch.setattr(locales, "FOLDER", folder)
    return folder


def entries(path):
    return {(message.context, message.id): message for message in read_catalogue(path) if message.id}


def found(extractor, source):
    file = io.BytesIO(source.encode())
    file.name = "source"
    return {(function, *strings) for _, function, strings, _ in extractor(file)}


def subclasses(kind):
    return [kind, *(below for subclass in kind.__subclasses__() for below in subclasses(subclass))]


def test_the_template_has_the_texts_of_the_source_and_no_others(tmp_path):
    update(tmp_path)
    assert entries(locales.FOLDER / "nabi.pot").keys() == entries(tmp_path / "nabi.pot").keys(), "run `make texts`"


def test_korean_has_every_text_and_no_others():
    korean = entries(locales.FOLDER / "ko.po")
    assert korean.keys() == entries(locales.FOLDER / "nabi.pot").keys(), "run `make texts`"
    assert [key for key, message in korean.items() if not is_translated(message)] == []


@pytest.mark.parametrize("path", sorted(locales.FOLDER.glob("*.po")), ids=lambda path: path.name)
def test_every_translation_keeps_its_placeholders(path):
    translated = [message for message in entries(path).values() if is_translated(message)]
    assert [message.id for message in translated if not keeps_placeholders(message)] == []
    assert path.stem.replace("_", "-") in languages()


def test_an_update_keeps_translations_drops_what_is_unused_and_writes_no_date(folder):
    update(folder)
    updated = entries(folder / "pt_BR.po")
    assert updated.keys() == entries(folder / "nabi.pot").keys()
    assert updated[None, ("{n} cat", "{n} cats")].string == ("one zat", "{n} zata", "{n} zatu")
    assert not any(
        re.search(r"-Date:|\.(py|html):\d|python-format", path.read_text("utf-8")) for path in folder.iterdir()
    )


@pytest.mark.parametrize(("extractor", "frame"), [(texts_in_code, "{}"), (texts_in_template, "{{{{ {} }}}}")])
def test_texts_are_found_at_any_depth_and_computed_ones_are_refused(extractor, frame):
    source = """t("A " "{x}", x=wrap(t("{n} b", "{n} bs", n=2)), y=t("C", context="c"))"""
    assert found(extractor, frame.format(source)) == {
        ("gettext", "A {x}"),
        ("ngettext", "{n} b", "{n} bs"),
        ("pgettext", "c", "C"),
    }
    for computed in ('t("A" if x else "B")', 't("A" + x)'):
        with pytest.raises(ValueError, match="source:1: a computed text"):
            found(extractor, frame.format(computed))


def test_every_refusal_that_takes_a_sentence_is_known_to_the_extractor():
    taking = {kind.__name__ for kind in subclasses(NabiError) if "sentence" in inspect.signature(kind).parameters}
    assert {"NabiError", "Unconfirmed"} <= taking <= TAKE_A_SENTENCE


def test_every_member_and_stored_name_has_a_label():
    assert {kind: set(table) for kind, table in labels.MEMBERS.items()} == {kind: set(kind) for kind in labels.MEMBERS}
    assert {type(value) for values in CHOICES.values() for value in values} <= labels.MEMBERS.keys()
    assert {*DETAILS, *(f"event_{kind}" for kind in EventKind)} <= labels.FIELDS.keys()
    assert set(COLUMN_CHOICES) == labels.COLUMNS.keys()
    assert set(Reach) - {Reach.PUBLIC} == labels.REACH_ADVICE.keys()
    assert {*RANKING_FIGURES, *(rate.name for rate in fields(VerdictRates))} == labels.REPORT_FIGURES.keys()


def test_members_with_equal_strings_keep_their_own_labels():
    assert EarTip.NONE == Effect.NONE
    assert (ENGLISH.label(EarTip.NONE), ENGLISH.label(Effect.NONE)) == ("None", "The live model is untouched.")


@pytest.mark.parametrize(
    ("header", "language"),
    [("ko-KR,ko;q=0.9", "ko"), ("xx,ko;q=0.8", "ko"), ("en-GB,ko", "en"), ("", "en"), ("*", "en")],
)
def test_the_browsers_first_language_that_we_have_is_used(header, language):
    assert browser_language(header) == language


def test_a_remark_about_a_row_is_wholly_in_the_pages_language(gallery, tmp_path):
    enrol(gallery, "나비", 1, ear_tip="left")
    report = run(gallery, write_csv(tmp_path / "in.csv", {"cat": "나비", "ear_tip": "right"}))
    ((row, remark),) = report.remarks
    assert f"{row}: {remark}" == "line 2: “나비” keeps its ear_tip, “left”."
    assert ENGLISH.say(remark) == "“나비” keeps its Ear tip, “Left”."
    assert not re.search("[a-z]", f"{KOREAN.say(row)}: {KOREAN.say(remark)}")


def test_a_sentence_that_a_run_has_stored_is_translated_when_it_is_shown():
    assert KOREAN.say(StoredError(**FIRST_RELEASE)).startswith("이 실행은")
    assert KOREAN.say(StoredError("No release says {this} now.", {"this": "so"})) == "No release says so now."


def test_peoples_words_are_not_translated():
    assert KOREAN("Save") != "Save"
    assert KOREAN.say("Save") == "Save"


@pytest.mark.parametrize("header", ["pt-BR,en;q=0.5", "pt-br", "pt-PT,pt;q=0.9,en;q=0.8", "ko,pt"])
def test_a_file_in_the_folder_is_a_language_that_browsers_get(folder, header):
    assert languages() == ["en", "pt-BR"]
    assert browser_language(header) == "pt-BR"


def test_a_language_has_its_own_plural_forms_and_contexts(folder):
    assert [MADE_UP("{n} cat", "{n} cats", n=n) for n in (1, 2, 5)] == ["one zat", "2 zata", "5 zatu"]
    assert [ENGLISH("{n} cat", "{n} cats", n=n) for n in (0, 1, 2)] == ["0 cats", "1 cat", "2 cats"]
    assert (MADE_UP("Admin", context="tab"), MADE_UP("Admin")) == ("Zadmin", "Admin")


def test_a_missing_half_done_or_fuzzy_translation_gives_english(folder):
    assert (MADE_UP("Cancel"), MADE_UP("Save")) == ("Cancel", "Save")
    assert [MADE_UP("{n} photo", "{n} photos", n=n) for n in (1, 2)] == ["1 photo", "2 photos"]


@pytest.mark.parametrize("english", ["Run {run}", "Page {n}", "Split {name}", "Group {n}"])
def test_a_wrong_placeholder_is_caught_and_gives_english(folder, english):
    values = {"run": 1, "n": 2, "name": "Tom"}
    assert not keeps_placeholders(entries(folder / "pt_BR.po")[None, english])
    assert MADE_UP(english, **values) == english.format(**values)


@pytest.mark.parametrize("content", [b"\xff\xfe\x00", MADE_UP_FILE.replace("n == 1 ?", "what ?").encode()])
def test_a_file_that_cannot_be_read_gives_english_and_a_warning(folder, caplog, content):
    (folder / "pt_BR.po").write_bytes(content)
    assert MADE_UP("Overview") == "Overview"
    assert "pt_BR.po cannot be read" in caplog.text


def test_a_translation_stays_text(folder):
    assert "<h1>&lt;b&gt;Zabi&lt;/b&gt;</h1>" in render(MADE_UP, "door/door", problem="")


def test_a_new_language_reaches_the_door_the_notice_and_the_bench(folder, site, gallery):
    shutil.copy(folder / "pt_BR.po", folder / "not a language.po")
    with serving(site) as url:
        admin = Client(url, headers={"accept-language": "pt-BR"})
        assert '<html lang="pt-BR">' in admin.get("/").text
        admin.join(gallery, "Mina", Role.ADMIN)
        assert re.findall(r'<p lang="([^"]+)"', admin.get("/").text) == ["en", "pt-BR"]
        bench = admin.get("/bench", follow_redirects=True)
        assert bench.url.path == "/bench/pt-BR/"
        assert "Zoverview" in bench.text
        volunteer = Client(url, headers={"accept-language": "pt-BR"}).join(gallery, "Jun", Role.VOLUNTEER)
        refused = volunteer.get("/bench/pt-BR/config")
        assert (refused.status_code, refused.json()) == (403, {"error": "Zno."})
