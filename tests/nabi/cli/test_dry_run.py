import sqlite3
from contextlib import closing

import pytest

from gallery.store.migrations import MIGRATIONS, migrate
from nabi.cli import main
from tests.support.galleries import enrol, write_folder
from tests.support.importing import write_csv


@pytest.fixture
def dry_run(tmp_path, capsys):
    def dry_run(data, *rows):
        with pytest.raises(SystemExit) as ended:
            main(["import", "--dry-run", str(write_csv(tmp_path / "cats.csv", *rows)), "--data", str(data)])
        return ended.value.code, capsys.readouterr().out

    return dry_run


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_dry_run_prints_the_plan_and_makes_no_folder(dry_run, tmp_path):
    rows = [{"file": 1, "cat": "치즈", "colony": "Park"}, {"cat": "치즈", "colony": "Mill"}, {"file": "no.jpg"}]
    status, out = dry_run(tmp_path / "new", *rows)
    assert all(words in out for words in ("치즈, Park: 1 photo", "Colonies to make (2)", "Namesakes (2)", "no.jpg"))
    assert (status, (tmp_path / "new").exists()) == (1, False)


def test_a_dry_run_sees_a_gallery_that_is_in_use(dry_run, gallery):
    enrol(gallery, "Tom", 1)
    version = gallery.version()
    status, out = dry_run(gallery.folder, {"file": 1, "cat": "Tom"}, {"file": 2, "cat": "Tom"})
    assert (status, gallery.version()) == (0, version)
    assert all(words in out for words in ("1 would be added, 1 already known", "Cats to add to (1)"))


def test_a_dry_run_leaves_an_older_format_as_it_is(dry_run, tmp_path, monkeypatch):
    old = tmp_path / "old"
    old.mkdir()
    with (
        monkeypatch.context() as patch,
        closing(sqlite3.connect(old / "record.sqlite", isolation_level=None)) as record,
    ):
        patch.setattr("gallery.store.migrations.MIGRATIONS", MIGRATIONS[:1])
        record.execute("PRAGMA journal_mode = WAL")
        migrate(record, 0)
    before = contents(old)
    assert dry_run(old, {"file": 1, "cat": "Tom"})[0] == 0
    assert contents(old) == before


def test_a_saved_plan_gives_the_same_plan_and_an_edited_one_is_obeyed(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(write_folder(tmp_path / "in", {"Tom/face": 1, "Bo": 2}).parent)
    (tmp_path / "in/cats.csv").write_text('name,colony,TNR,"a.""b"""\nTom,Park,X,1\nTom,Mill,,2\n')

    def printed(*words):
        with pytest.raises(SystemExit) as ended:
            main(["import", "in", "--dry-run", *words])
        return ended.value.code, capsys.readouterr().out.partition("Columns of")[0]

    first = printed("--save-plan", "plan.toml")
    assert printed("--plan", "plan.toml") == first
    plan = tmp_path / "plan.toml"
    plan.write_text(plan.read_text().replace('"X" = ""', '"X" = "yes"'))
    assert "Tom, Park, neutered: 0 photos" in printed("--plan", "plan.toml")[1]
    plan.write_text('[folders]\n"in/Bo" = "dog"')
    assert "not a choice" in printed("--plan", "plan.toml")[0]
