"""Each ZIP here holds a data folder of drawn cats, as a release wrote it. They are never made again."""

import json
import sqlite3
from contextlib import closing

import pytest

from gallery.maintenance.backup.restoring import restore
from gallery.store.migrations import FORMAT, format_2
from gallery.store.roles import OPERATOR
from reid_core.errors import NabiError
from tests.support.drawn import photo
from tests.support.galleries import ask, contents, find, happen, names, sent, unpacked, visit_of
from trainer.runs import Runs


@pytest.fixture(params=["data", "restored"])
def released(request, opened, tmp_path):
    """Opens a ZIP's data folder, and in a second run its backup. Gives the gallery, and the tokens that it issued."""

    def open_zip(name):
        unpacked(name, tmp_path)
        restore(tmp_path / "backup", tmp_path / "restored")
        return opened(request.param), json.loads((tmp_path / "tokens.json").read_text())

    return open_zip


def test_format_1_opens_whole(released):
    gallery, tokens = released("format-1.zip")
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


def test_a_run_of_format_1_gains_its_maps_photos_and_its_backbone_and_says_what_it_lacks(released):
    gallery, _ = released("format-1.zip")
    result = Runs(gallery.folder).latest().result
    labels = json.loads(Runs(gallery.folder).kept(result.labels))
    on_map = sorted((point.sighting, point.cat) for point in result.report.map_after)
    assert on_map == sorted(zip(labels["ids"], labels["cats"], strict=True))
    assert result.backbone == gallery.models.get(result.model_id).backbone
    assert (result.report.rank1.value, result.report.rank1.queries, result.report.true_accepts[0.01].value) == (1, 0, 1)
    assert "kept no mistakes" in str(result.reason)


def test_a_sweep_of_an_earlier_format_opens_as_an_experiment(opened, tmp_path):
    path = unpacked("format-1.zip", tmp_path) / "data" / "runs" / "runs.json"
    registry = json.loads(path.read_bytes())
    registry["runs"]["1"]["order"] |= {"kind": "sweep", "grid": {"margin": [0.1, 0.4]}}
    path.write_text(json.dumps(registry))
    run = Runs(opened().folder).get(1)
    assert ([recipe.margin for recipe in run.experiment.recipes()], bool(run.result.standings)) == ([0.1, 0.4], True)


def test_the_unencrypted_uploads_of_format_1_go_when_it_is_opened(opened, tmp_path):
    uploads = unpacked("format-1.zip", tmp_path) / "data" / "uploads"
    for folder in ("0" * 64, "somebody's own"):
        (uploads / folder).mkdir(parents=True)
        (uploads / folder / "cat.jpg").write_bytes(photo(1))
    opened()
    assert [path.name for path in uploads.iterdir()] == ["somebody's own"]


@pytest.mark.parametrize("content", ["", "[]", '{"runs": {"1": {}}}'])
def test_a_damaged_registry_does_not_stop_a_migration(opened, tmp_path, content):
    (unpacked("format-2.zip", tmp_path) / "data" / "runs" / "runs.json").write_text(content)
    assert opened().cats.count() == 7


def test_a_newer_format_is_refused_and_left_alone(gallery, opened):
    gallery.record.run(f"PRAGMA user_version = {FORMAT + 1}")
    with pytest.raises(NabiError, match="from a newer Nabi"):
        opened()
    assert gallery.record.value("PRAGMA user_version") == FORMAT + 1


@pytest.fixture
def talked_in(tmp_path):
    """Format 1, with an imported flag, a visit that was answered and then flagged, and a deleted cat's question."""
    unpacked("format-1-conversations.zip", tmp_path)
    return tmp_path / "data"


def said(gallery, sighting_id):
    conversation = visit_of(gallery, [sighting_id]).conversation
    return [(message.kind, message.flag or message.text, message.person) for message in conversation.messages]


def test_format_1_flags_notes_and_answers_become_their_visits_conversation(talked_in, opened):
    gallery = opened()
    assert said(gallery, 1) == [("flag", "nursing", None), ("note", "imported note", None), ("answer", None, None)]
    assert said(gallery, 3) == [
        ("question", "Who is this?", "Mina"),
        ("answer", "It is Tom", "Joon"),
        ("flag", "injured", "Mina"),
        ("question", "left paw", "Mina"),
    ]
    assert gallery.visits.waiting() == [visit_of(gallery, [4]).id]
    assert [(s.visit_id, s.visit_label) for s in gallery.sightings.get([1, 2])] == [(1, "1"), (2, "1")]
    assert gallery.check().problems == []


def test_format_1_actions_can_all_be_undone_and_a_deleted_cat_brings_its_question_back(talked_in, opened):
    gallery = opened()
    newest, *earlier = [entry for entry in gallery.history() if entry.undoable]
    gallery.undo(newest.id)
    assert said(gallery, 5) == [("question", "Is it new?", "Mina")]
    for entry in earlier:
        gallery.undo(entry.id)
    assert (gallery.sightings.all(), gallery.cats.count(), contents(gallery)["names"]) == ([], 0, [])


def test_format_1_ids_are_not_reused_after_the_migration(talked_in, opened):
    gallery = opened()
    (deleted,) = [entry for entry in gallery.history() if entry.action == "delete"]
    gallery.curation.edit(find(gallery, "Tom"), {"other_names": "Tommy"}, OPERATOR)
    gallery.undo(deleted.id)
    assert find(gallery, "Deleted") != find(gallery, "Tommy")


def test_a_migration_that_fails_halfway_leaves_the_old_format_whole(talked_in, opened, monkeypatch):
    def dump():
        with closing(sqlite3.connect(talked_in / "record.sqlite")) as record:
            return list(record.iterdump()), record.execute("PRAGMA user_version").fetchall()

    before = dump()
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(format_2, "_rewrite_history", lambda *_: 1 / 0)
        opened()
    assert dump() == before
    assert opened().cats.count() == 2


@pytest.fixture
def cared_for(tmp_path, opened):
    """Format 1, with details that were imported, edited, undone, merged and deleted."""
    unpacked("format-1-care.zip", tmp_path)
    return opened()


def events(gallery, name, colony=None):
    """The colony tells namesakes apart."""
    (cat,) = [cat for cat in gallery.cats.named(name) if colony in (None, cat.colony)]
    return {(event.kind, event.day) for event in gallery.timeline.of_cat(cat.id)}


def test_format_1_details_become_events_without_loss(cared_for):
    assert events(cared_for, "Dated") == {("neutered", "2024-03-05"), ("vaccinated", "2025-01-02"), ("present", None)}
    assert events(cared_for, "Torn") == {("intact", None), ("neutered", "2026-05-05"), ("unvaccinated", None)}
    assert events(cared_for, "Wanderer") == {("intact", None), ("missing", None), ("vaccinated", "2025-06-01")}
    assert cared_for.cats.get(find(cared_for, "Torn")).details.neutered == "yes"
    assert cared_for.check().problems == []


def test_format_1_changes_to_details_can_all_be_undone(cared_for):
    happen(cared_for, find(cared_for, "Dated"), "treated 2026")
    treated, deletion, *earlier = [entry for entry in cared_for.history() if entry.undoable and not entry.undoes]
    cared_for.undo(deletion.id)
    assert events(cared_for, "Gone") == {("died", None)}
    for entry in [treated, *earlier]:
        cared_for.undo(entry.id)
    assert contents(cared_for)["events"] == contents(cared_for)["cats"] == []


def test_format_2_keeps_its_cats_and_their_history(released):
    gallery, _ = released("format-2.zip")
    assert vars(gallery.check()) == {"cats": 7, "photos": 22, "sightings": 22, "pending": 6, "problems": []}
    park, _ = sorted(gallery.cats.named("치즈"), key=lambda cat: cat.id)
    assert (park.colony, park.other_names, park.details.neutered_on, park.sightings) == ("공원", ["Twin"], "2024-03", 4)
    assert events(gallery, "치즈", "Dock") == {
        ("trapped", "2026-01-05"),
        ("neutered", "2026-01-06"),
        ("released", "2026-01-08"),
    }
    (move,) = gallery.timeline.of_cat(find(gallery, "Cat 3"))
    assert (move.day, move.left_colony, move.note, move.person) == ("2026", "Dock", "followed the food", "Admin")
    assert (gallery.settings.time_zone, gallery.settings.stranger_rate) == ("Asia/Seoul", 0.05)
    for entry in [entry for entry in gallery.history() if entry.undoable]:
        gallery.undo(entry.id)
    assert (gallery.sightings.all(), gallery.cats.count(), contents(gallery)["events"]) == ([], 0, [])


def test_format_2_loses_its_exports_and_a_persons_undated_finding_gets_the_day_of_its_entry(opened, tmp_path):
    folder = unpacked("format-2.zip", tmp_path) / "data"
    (folder / "uploads").mkdir(exist_ok=True)
    (folder / "uploads" / "export-0a1b.zip").touch()
    with closing(sqlite3.connect(folder / "record.sqlite")) as old, old:
        (cat,) = old.execute("SELECT cat_id FROM events WHERE day = '2024-03'").fetchone()
        old.execute("UPDATE events SET recorded_at = '2026-12-01T10:00:00'")
        found = {"cat_id": cat, "kind": "intact", "recorded_at": "2027-01-03T10:00:00"}
        row = old.execute("INSERT INTO events (cat_id, kind, recorded_at) VALUES (:cat_id, :kind, :recorded_at)", found)
        event = row.lastrowid
        change = old.execute("INSERT INTO changes (at, action, subject) VALUES ('2027-01-03', 'event', '')").lastrowid
        sql = "INSERT INTO change_rows (change_id, table_name, row_id, after) VALUES (?, 'events', ?, ?)"
        old.execute(sql, (change, event, json.dumps(found)))
    gallery = opened()
    assert (gallery.timeline.of_cat(cat)[-1].day, gallery.cats.disputed()) == ("2027-01-03", [cat])
    gallery.undo(change)
    assert (gallery.cats.get(cat).care.neutering, list(folder.rglob("*.zip"))) == ("neutered", [])


def test_format_2_keeps_its_people_and_what_they_said(released):
    gallery, tokens = released("format-2.zip")
    admin = gallery.people.signed_in(tokens["browser"], "browser")
    volunteer = gallery.people.signed_in(tokens["volunteer"], "browser")
    assert gallery.people.signed_in(tokens["api"], "api") == admin
    assert gallery.joining.link(admin) == tokens["group"]
    assert gallery.record.column("SELECT name FROM join_requests") == ["Newcomer"]  # listed for only 14 days
    assert said(gallery, 22) == [("flag", "injured", "Volunteer"), ("answer", "The vet is coming", "Admin")]
    assert gallery.visits.with_new_reply(volunteer.id) == [visit_of(gallery, [22]).id]
    assert gallery.receipts.once("sent twice", volunteer, lambda: "second reply") == "first reply"


def test_format_2_keeps_its_sorted_visits_and_knows_its_clip_again(released, tmp_path):
    gallery, _ = released("format-2.zip")
    assert [(one.id, one.wrong_time) for one in visit_of(gallery, [17]).sightings] == [
        (17, "1970-01-01T00:10:00"),
        (18, "1970-01-01T00:10:01"),
    ]
    again = gallery.uploading.upload(sent((tmp_path / "clip.mp4").read_bytes()), OPERATOR)
    assert (again.known, again.visits) == (1, [[19, 20, 21]])


def test_format_2_keeps_its_model_and_experiment(released):
    gallery, _ = released("format-2.zip")
    answer = ask(gallery, photo(60, shot=9))
    assert (answer.verdict, names(answer)[0], answer.model_id) == ("match", "Cat 6", 2)
    assert [candidate.score for candidate in answer.candidates[:2]] == pytest.approx([0.964, 0.075], abs=0.01)
    assert gallery.models.is_held()
    experiment, training = Runs(gallery.folder).all()
    assert [row.recipe.loss for row in experiment.result.rows] == ["triplet", "arcface"]
    assert training.result.report.cats == 8
