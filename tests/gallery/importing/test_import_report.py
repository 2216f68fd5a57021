import errno
import struct

from gallery.importing.sources import Item, Source
from tests.support.drawn import photo
from tests.support.galleries import enrol, write_folder
from tests.support.importing import run, write_csv


def test_every_file_and_row_is_accounted_for_and_the_cats_are_named(gallery, tmp_path):
    enrol(gallery, "Tom", 1)
    enrol(gallery, "Idle", 5)
    root = write_folder(tmp_path / "in", {"Tom": 1}, 3)
    (root / "Tom/0.AAE").write_text("edits")
    write_csv(root / "roster.csv", {"cat": "Bo"}, {"cat": "Mo", "file": "gone.jpg"})
    report = run(gallery, root)
    assert (report.added, report.known, report.details_only, report.ignored) == (1, 2, 1, ["Tom/0.AAE"])
    assert [label for label, _ in report.skipped] == ["gone.jpg (line 3)"]
    assert [[cat.name for cat in cats] for cats in (report.cats_made, report.cats_added_to)] == [["Bo"], ["Tom"]]


def test_one_bad_file_stops_nothing_else_whatever_it_raises(gallery):
    def raising(error):
        def read():
            raise error

        return Item("bad", {"cat": "Tom"}, read)

    enrol(gallery, "Tom", 1)
    errors = [struct.error("short"), MemoryError(), PermissionError(errno.EACCES, "denied")]
    report = gallery.import_from(Source([*map(raising, errors), Item("good", {"cat": "Tom"}, lambda: photo(2))]))
    assert (report.added, len(report.skipped), report.failure) == (1, 3, None)


def test_a_full_disk_ends_an_import_which_says_what_was_stored_and_how_to_go_on(gallery, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def fill_after_two(done, total):
        if done == 2:
            monkeypatch.setattr(gallery.photos, "keep_thumbnail", full)

    root = write_folder(tmp_path / "in", {"Bo": 1, "Tom": 2})
    report = run(gallery, root, progress=fill_after_two)
    assert (report.added, report.not_reached, [cat.name for cat in report.cats_made]) == (2, 2, ["Bo"])
    assert "import the same files again" in str(report.failure)
    monkeypatch.undo()
    assert run(gallery, root).added == 2
