import gzip
import json

import pytest

from benchmarks.driving import nabi
from gallery.maintenance.backup.restoring import restore
from gallery.maintenance.backup.snapshots import BackupFolder
from gallery.store.consent import Consent, Unconfirmed
from gallery.store.roles import OPERATOR, NotAllowed, Role
from reid_core.errors import NabiError
from tests.support.drawn import photo
from tests.support.galleries import contents, enrol, send, visit_of
from tests.support.servers import TINY_COMMAND

SURE = OPERATOR.agreeing(Consent.ERASE)


def on_disk(gallery):
    return b"".join(path.read_bytes() for path in gallery.folder.glob("record.sqlite*")).lower()


@pytest.fixture
def typed_everywhere(gallery, person):
    """Returns the cat, and the edit that put the address into its notes."""
    cat = enrol(gallery, "Tom", 1, visit="Elm Street, morning")
    edit = gallery.curation.edit(cat, {"notes": "Fed at ELM\nstreet daily"}, OPERATOR)
    gallery.conversations.tell(visit_of(gallery, send(gallery, photo(2))).id, "behind elm street", OPERATOR)
    gallery.colonies.add("Elm Street", OPERATOR)
    gallery.colonies.rename(gallery.colonies.find("Elm Street"), "East", OPERATOR)
    gallery.people.revoke(person("Kim of Elm Street").id, OPERATOR)
    reply = {"notice": "Added Elm Street.", "warnings": ["Elm Street"], "go": "#/cats?q=Elm+Street", "undo": 3}
    gallery.receipts.once("tap", OPERATOR, lambda: json.dumps(reply))
    return cat, edit


def test_no_byte_of_an_erased_text_stays_in_the_record_or_its_log(gallery, opened, typed_everywhere):
    reader = opened()
    assert b"elm street" in on_disk(gallery)
    assert gallery.erase("elm street", SURE).warnings == []
    assert [
        word for word in (b"elm street", b"elm\nstreet", b"elm\\nstreet", b"elm+") if word in on_disk(gallery)
    ] == []
    assert reader.cats.get(typed_everywhere[0]).details.notes == "Fed at […] daily"
    assert (gallery.history()[0].action, gallery.history()[0].undoable, gallery.check().problems) == (
        "erase",
        False,
        [],
    )


def test_an_action_whose_receipt_held_the_text_is_still_not_repeated(gallery, typed_everywhere):
    gallery.erase("elm street", SURE)
    reply = gallery.receipts.once("tap", OPERATOR, lambda: "done again")
    assert json.loads(reply) == {"notice": None, "warnings": [], "go": None, "undo": 3}


def test_every_action_can_be_undone_after_an_erasure_and_the_text_does_not_return(gallery, typed_everywhere):
    gallery.erase("Elm Street", SURE)
    undos = [gallery.undo(entry.id) for entry in gallery.history() if entry.undoable]
    assert not any(contents(gallery).values())
    for undo in reversed(undos):
        gallery.undo(undo.id)
    assert gallery.cats.get(typed_everywhere[0]).details.notes == "Fed at […] daily"
    assert b"elm street" not in on_disk(gallery)


def test_an_erasure_says_how_many_places_hold_the_text_and_asks_first(gallery):
    gallery.curation.edit(enrol(gallery, "Tom", 1), {"notes": '망원동 "12-3"'}, OPERATOR)
    before = contents(gallery)
    with pytest.raises(Unconfirmed, match="hold this text: 2"):
        gallery.erase('망원동 "12-3"')
    assert contents(gallery) == before
    assert gallery.erase('망원동 "12-3"', SURE).places == 2
    assert "망원동".encode() not in on_disk(gallery)


def test_an_erasure_leaves_dates_and_choices_alone(gallery):
    cat = enrol(gallery, "Tom", 1, sex="male", neutered_on="2021-03-04", notes="male, flat 2021")
    gallery.erase("2021", SURE)
    gallery.erase("male", SURE)
    details = gallery.cats.get(cat).details
    assert (details.sex, str(details.neutered_on), details.notes) == ("male", "2021-03-04", "[…], flat […]")


@pytest.mark.parametrize("text", ["tom", "park", "mina"])
def test_a_present_name_must_be_changed_first(gallery, person, text):
    enrol(gallery, "Big Tom", 1, colony="Park")
    person("Mina")
    with pytest.raises(NabiError, match="rename it"):
        gallery.erase(text, SURE)


@pytest.mark.parametrize("text", ["", " ", "a", ".*", "[…]"])
def test_a_text_too_short_to_mean_anything_is_refused(gallery, text):
    with pytest.raises(NabiError, match="at least 2"):
        gallery.erase(text, SURE)


def test_only_an_admin_may_erase(gallery, person):
    with pytest.raises(NotAllowed):
        gallery.erase("Elm Street", person("Mina", Role.CURATOR).agreeing(Consent.ERASE))


def test_the_next_backup_drops_the_snapshots_that_hold_the_text_and_no_others(gallery, opened, tmp_path):
    backup = tmp_path / "backup"
    cat = enrol(gallery, "Tom", 1)
    clean = gallery.back_up(backup).snapshot
    gallery.curation.edit(cat, {"notes": "Elm Street"}, OPERATOR)
    gallery.back_up(backup)
    gallery.erase("Elm Street", SURE)
    newest = gallery.back_up(backup).snapshot
    assert BackupFolder(backup).names() == [newest.name, clean.name]
    parts = [path.read_bytes() for path in backup.glob("parts/*")]
    assert not any(b"Elm Street" in gzip.decompress(part) for part in parts if part.startswith(b"\x1f\x8b"))
    restore(backup, tmp_path / "copy")
    assert opened("copy").check().problems == []


def test_the_command_erases_when_it_is_told_not_to_ask(gallery, typed_everywhere):
    done = nabi("erase", "elm street", "--yes", "--data", gallery.folder, command=TINY_COMMAND)
    assert (done.returncode, done.stdout[:26], b"elm street" in on_disk(gallery)) == (
        0,
        "Places that held the text:",
        False,
    )
