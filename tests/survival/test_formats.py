"""tests/survival/format-1.zip is a data folder of drawn cats and its backup. It is never made again."""

import json
import shutil
from pathlib import Path

import pytest

from gallery.maintenance.backup.restoring import restore
from gallery.store.migrations import FORMAT
from reid_core.errors import NabiError
from tests.support.drawn import photo
from tests.support.galleries import ask, find, names
from trainer.runs import Runs


@pytest.mark.parametrize("folder", ["data", "restored"])
def test_format_1_opens_whole(opened, tmp_path, folder):
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), tmp_path)
    restore(tmp_path / "backup", tmp_path / "restored")
    gallery, tokens = opened(folder), json.loads((tmp_path / "tokens.json").read_text())
    assert vars(gallery.check()) == {"cats": 7, "photos": 19, "sightings": 19, "pending": 1, "problems": []}
    cat = gallery.cats.get(find(gallery, "Twin"))
    assert (cat.name, cat.colony, cat.details.ear_tip, cat.sightings) == ("치즈", "공원", "left", 4)
    answer = ask(gallery, photo(1, shot=9))
    assert (answer.verdict, names(answer)[0], answer.model_id) == ("match", "치즈", 2)
    assert gallery.people.signed_in(tokens["browser"], "browser").name == "Admin"
    assert gallery.settings.stranger_rate == 0.05
    assert Runs(gallery.folder).latest().result.report.cats == 7
    gallery.undo(next(entry.id for entry in gallery.history() if entry.action == "merge"))
    assert gallery.cats.get(find(gallery, "Twin")).sightings == 2


def test_a_newer_format_is_refused_and_left_alone(gallery, opened):
    gallery.record.run(f"PRAGMA user_version = {FORMAT + 1}")
    with pytest.raises(NabiError, match="from a newer Nabi"):
        opened()
    assert gallery.record.value("PRAGMA user_version") == FORMAT + 1
