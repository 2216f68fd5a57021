import io
import zipfile
from dataclasses import replace
from unicodedata import normalize

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gallery.importing.files.entries import opener_of
from gallery.importing.sources import open_source, open_uploads
from gallery.store.roles import OPERATOR
from reid_core.errors import NabiError
from tests.support.drawn import photo
from tests.support.galleries import contents, enrol, ids_of, send, write_folder
from tests.support.importing import run


def counts(gallery):
    return {cat.name: cat.sightings for cat in gallery.cats.search().cats}


def zipped(files, encoding=None):
    """With `encoding`, names are written as Windows and macOS do: in their own bytes, unmarked."""
    buffer = io.BytesIO()
    stand_ins = {name: chr(65 + n) * len(name.encode(encoding)) if encoding else name for n, name in enumerate(files)}
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(stand_ins[name], data)
    data = buffer.getvalue()
    for name in files if encoding else ():
        data = data.replace(stand_ins[name].encode(), name.encode(encoding))
    return data


def test_a_folder_with_subfolders_and_litter_imports_cleanly(gallery, tmp_path):
    root = write_folder(tmp_path / "in", {normalize("NFD", "치즈"): 1, "Tom/2024/spring": 2})
    for litter in (".DS_Store", "Tom/Thumbs.db", "Tom/._0.jpg", "Tom/desktop.ini", "Tom/Icon\r", "Tom/IMG_1.AAE"):
        (root / litter).write_bytes(b"x")
    (root / "loose.JPG").write_bytes(photo(3))
    report = run(gallery, root)
    assert (report.added, report.skipped, counts(gallery)) == (5, [], {"Tom": 2, "치즈": 2})
    assert gallery.sightings.count_pending() == 1


def test_bad_files_are_named_and_the_rest_is_imported(gallery, tmp_path):
    root = write_folder(tmp_path / "in", {"Tom": 1})
    for name, data in {"0cut.jpg": photo(2)[:2000], "empty.jpg": b"", "text.jpg": b"hello"}.items():
        (root / "Tom" / name).write_bytes(data)
    report = run(gallery, root)
    assert sorted(label for label, _ in report.skipped) == ["Tom/0cut.jpg", "Tom/empty.jpg", "Tom/text.jpg"]
    assert counts(gallery) == {"Tom": 2}


def test_importing_twice_adds_nothing(gallery, tmp_path):
    root = write_folder(tmp_path / "in", {"Tom": 1, "Bo": 2})
    run(gallery, root)
    before = contents(gallery)
    report = run(gallery, root)
    assert (report.added, report.known, report.change_id, contents(gallery)) == (0, 4, None, before)


def test_an_interrupted_import_resumes(gallery, opened, tmp_path):
    def stop(done, total):
        if done == 3:
            raise KeyboardInterrupt

    root = write_folder(tmp_path / "in", {"Tom": 1, "Bo": 2}, 3)
    with pytest.raises(KeyboardInterrupt):
        run(gallery, root, progress=stop)
    report = run(opened(), root)
    assert (report.added, report.known, counts(gallery)) == (3, 3, {"Bo": 3, "Tom": 3})


def test_a_korean_excel_csv_with_windows_paths_and_details(gallery, tmp_path):
    write_folder(tmp_path, {"사진": 1})
    rows = (
        "file,cat,colony,taken_at,neutered,ear_tip,몸무게\r\n사진\\0.jpg,치즈,공원,2024-05-01 오후 4:14,예,왼쪽,4\r\n"
    )
    (tmp_path / "cats.csv").write_bytes(f"{rows}사진\\1.jpg,,,,,,\r\ngone.jpg,치즈,,,,,\r\n".encode("cp949"))
    report = run(gallery, tmp_path / "cats.csv")
    (cat,) = gallery.cats.search().cats
    found = (cat.name, cat.colony, cat.last_seen, cat.details.neutered, cat.details.ear_tip)
    assert found == ("치즈", "공원", "2024-05-01T16:14:00", "yes", "left")
    assert (report.added, report.left_out_columns, report.skipped[0][0]) == (2, ["몸무게"], "gone.jpg (line 4)")


def test_an_import_never_overwrites_a_known_detail(gallery):
    enrol(gallery, "Tom", 1, (0,), neutered="yes")
    details = gallery.cats.get(enrol(gallery, "Tom", 1, (1,), neutered="no", sex="male")).details
    assert (details.neutered, details.sex) == ("yes", "male")


@pytest.mark.parametrize(
    ("form", "encoding", "wrapper"), [("NFC", "cp949", ""), ("NFD", "utf-8", "cats/"), ("NFC", None, "")]
)
def test_zips_made_by_windows_and_macos_import(gallery, tmp_path, form, encoding, wrapper):
    files = {normalize(form, f"{wrapper}{name}/사진.jpg"): photo(coat) for coat, name in enumerate(["치즈", "까망"])}
    (tmp_path / "in.zip").write_bytes(zipped(files | {"__MACOSX/cats/._a.jpg": b"x"}, encoding))
    assert run(gallery, tmp_path / "in.zip").skipped == []
    assert counts(gallery) == {"까망": 1, "치즈": 1}


@pytest.mark.parametrize(
    ("name", "size", "cause"),
    [
        ("../x.jpg", 1, "outside"),
        ("/x.jpg", 1, "outside"),
        ("a\\..\\..\\x", 1, "outside"),
        ("a/x.jpg", 10**8, "expands"),
    ],
)
def test_a_zip_that_escapes_or_expands_is_refused_whole(gallery, tmp_path, name, size, cause):
    (tmp_path / "in.zip").write_bytes(zipped({"Tom/a.jpg": photo(1), name: bytes(size)}))
    with pytest.raises(NabiError, match=cause):
        run(gallery, tmp_path / "in.zip")
    assert counts(gallery) == {}


ZIP = zipped({"a.csv": "file,cat\nb/c.jpg,Tom\n", "b/c.jpg": b"pixels" * 9})


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=300)
@given(st.lists(st.tuples(st.integers(0, len(ZIP) - 1), st.integers(0, 255)), max_size=5))
def test_a_damaged_zip_gives_rows_or_a_refusal(tmp_path, faults):
    damaged = bytearray(ZIP)
    for place, value in faults:
        damaged[place] = value
    (tmp_path / "in.zip").write_bytes(damaged)
    try:
        with open_source(tmp_path / "in.zip") as source:
            assert all(isinstance(item.read(), bytes) for item in source.items)
    except NabiError as refusal:
        assert str(refusal).endswith(".")


def test_an_uploaded_csv_reads_only_what_came_with_it(gallery, tmp_path):
    write_folder(tmp_path, {"sent": 1, "private": 2})
    (tmp_path / "t.csv").write_text(f"file,cat\nsent/0.jpg,A\n{tmp_path}/private/1.jpg,B\nprivate/1.jpg,C\n")
    with open_uploads({"t.csv": opener_of(tmp_path / "t.csv"), "0.jpg": opener_of(tmp_path / "sent/0.jpg")}) as source:
        report = gallery.import_from(source)
    assert (counts(gallery), len(report.skipped)) == ({"A": 1}, 2)


def test_every_field_survives_export_and_import(gallery, opened, tmp_path, monkeypatch):
    # An event that a plain column stands for is recorded when it is imported, which may be a second later.
    now = gallery.clock.now()
    monkeypatch.setattr("gallery.store.clock.Clock.now", lambda _: now)
    details = {"coat": "@tabby", "sex": "female", "age": "adult", "neutered": "yes", "neutered_on": "2024-01-02"}
    details |= {"ear_tip": "none", "vaccinated": "yes", "vaccinated_on": "2024-03-04", "microchip": "004100012345678"}
    details |= {"status": "missing", "notes": 'two\nlines, "quoted"', "other_names": "치즈\n-2"}
    cat = enrol(gallery, "=1+1", 1, colony="공원", visit="v", taken_at="2024-05-01 10:00", **details)
    gallery.curation.set_cover(ids_of(gallery, cat)[1], OPERATOR)
    gallery.curation.edit(enrol(gallery, "Moved", 2, colony="Dock"), {"colony_id": ""}, OPERATOR)
    gallery.labelling.remove(ids_of(gallery, enrol(gallery, "No photos", 3, sex="male", colony="Hill")), OPERATOR)
    (left,) = send(gallery, photo(4, 5))
    gallery.uploading.add_second_cat(left, gallery.sightings.get([left])[0].found[1], OPERATOR)
    visit = gallery.sightings.get([left])[0].visit_id
    gallery.conversations.tell(visit, "+3 kittens", OPERATOR, "nursing")
    gallery.conversations.ask(visit, "", OPERATOR)
    gallery.conversations.answer(visit, "", OPERATOR)
    gallery.export(tmp_path / "out.zip")

    def everything(source):
        sightings = source.sightings.all()
        place = {s.id: number for number, s in enumerate(sightings)}
        own = {"id": 0, "photo": "", "cat_id": 0, "colony_id": 0, "likeness": b"", "found": [], "brightness": 0}
        own |= {"visit_id": 0, "visit_label": ""}
        cats = source.cats.search().cats
        cats = [replace(c, id=0, colony_id=0, cover=c.is_cover_chosen and (place[c.cover],)) for c in cats]
        return [replace(s, **own) for s in sightings], cats

    copy = opened("copy")
    report = run(copy, tmp_path / "out.zip")
    assert (report.skipped, report.remarks, report.left_out_columns) == ([], [], [])
    assert everything(copy) == everything(gallery)
    assert run(gallery, tmp_path / "out.zip").added == 0
    table = zipfile.ZipFile(tmp_path / "out.zip").read("sightings.csv")
    assert table.startswith(b"\xef\xbb\xbf")
    assert b",'=1+1," in table


def test_importing_again_mends_a_lost_photo(gallery):
    cat = enrol(gallery, "Tom", 1)
    gallery.photos.path(gallery.sightings.of_cat(cat)[0].photo).unlink()
    assert "missing" in str(gallery.check().problems[0])
    enrol(gallery, "Tom", 1)
    assert (gallery.check().problems, gallery.check().sightings) == ([], 2)


def test_an_impossible_date_costs_only_the_date_and_a_later_import_fills_in_what_is_empty(gallery):
    enrol(gallery, "Tom", 1, (0,), taken_at="2024-02-30", visit="v")
    assert gallery.sightings.all()[0].taken_at is None
    enrol(gallery, "Tom", 1, (0,), taken_at="2024-02-20", visit="v", colony="Park")
    enrol(gallery, "Tom", 1, (0,), taken_at="2024-02-21", visit="w", colony="Dock")
    assert [(s.taken_at, s.visit_label, s.colony) for s in gallery.sightings.all()] == [
        ("2024-02-20T00:00:00", "v", "Park")
    ]


def test_a_file_beside_a_zips_top_folder_does_not_make_that_folder_a_cat(gallery, tmp_path):
    (tmp_path / "in.zip").write_bytes(zipped({"cats/A/1.jpg": photo(1), "cats/B/1.jpg": photo(2), "readme.txt": "hi"}))
    run(gallery, tmp_path / "in.zip")
    assert counts(gallery) == {"A": 1, "B": 1}


def test_undoing_an_import_never_erases_an_edit_made_while_it_ran(gallery, tmp_path):
    cat = enrol(gallery, "Tom", 1)
    (tmp_path / "in.csv").write_text("file,cat,sex,coat\n,Tom,male,\n,Tom,,tabby\n")
    report = run(
        gallery, tmp_path / "in.csv", progress=lambda *_: gallery.curation.edit(cat, {"age": "adult"}, OPERATOR)
    )
    with pytest.raises(NabiError, match="later actions"):
        gallery.undo(report.change_id)
