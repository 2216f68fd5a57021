import sqlite3
from datetime import datetime

import pytest

from gallery.catalogue.cats import NameTaken, Show
from gallery.store.history import Change
from gallery.store.roles import OPERATOR, Role
from gallery.store.undo import UndoBlocked
from reid_core.errors import NabiError
from tests.support.drawn import photo
from tests.support.galleries import ask, contents, enrol, ids_of, names, populate, send


def test_case_14_a_merge_touches_only_its_cats_and_is_undone_exactly_after_a_restart(gallery, opened):
    one, two, three = populate(gallery, 3)
    gallery.curation.tell_apart(one, three, OPERATOR)
    before, bystander = contents(gallery), gallery.cats.get(three)
    change = gallery.curation.merge(one, two, OPERATOR)
    assert (gallery.cats.get(two).sightings, gallery.cats.get(three)) == (6, bystander)
    assert gallery.cats.find("cat 1") == two
    opened().undo(change.id)
    assert contents(gallery) == before
    assert names(ask(gallery, photo(10, shot=9)))[0] == "Cat 1"


def test_case_15_a_merge_shows_its_conflicts_and_never_blanks_a_detail(gallery):
    one = enrol(gallery, "One", 1, sex="f", neutered="no", notes="shy", colony="Park")
    two = enrol(gallery, "Two", 2, sex="m", ear_tip="left", notes="limps")
    assert gallery.curation.preview_merge(one, two).conflicts == ["sex"]
    with pytest.raises(NabiError, match="differ in sex"):
        gallery.curation.merge(one, two, OPERATOR)
    gallery.curation.merge(one, two, OPERATOR, {"sex": one})
    cat = gallery.cats.get(two)
    kept = (cat.colony, cat.details.sex, cat.details.neutered, cat.details.ear_tip, cat.details.notes)
    assert kept == ("Park", "female", "no", "left", "limps\nshy")


def test_a_merge_warns_of_cats_seen_in_one_photo(gallery):
    one, two = enrol(gallery, "One", 1), enrol(gallery, "Two", 2)
    (left,) = send(gallery, photo(1, 2))
    gallery.labelling.name([left], one, OPERATOR)
    right = gallery.intake.other_cat(left, gallery.sightings.get([left])[0].found[1], OPERATOR)
    gallery.labelling.name([right], two, OPERATOR)
    assert gallery.curation.preview_merge(one, two).seen_together
    assert gallery.review.duplicates() == []


def test_case_16_renaming_never_merges_and_many_photos_split_off_at_once(gallery):
    one, _ = enrol(gallery, "One", 1, range(3)), enrol(gallery, "Two", 2)
    with pytest.raises(NameTaken):
        gallery.curation.edit(one, {"name": " two"}, OPERATOR)
    enrol(gallery, "One", 3, range(4))
    assert [found.cat.id for found in gallery.review.divided()] == [one]
    larger, _ = gallery.review.clusters(one)
    gallery.labelling.name_new([s.id for visit in larger for s in visit], "Three", OPERATOR)
    assert [names(ask(gallery, photo(coat, shot=9)))[0] for coat in (1, 3)] == ["One", "Three"]
    assert gallery.history()[0].action == "split"


def test_case_17_a_stale_confirmation_reaches_the_survivor_or_is_refused(gallery):
    one, two, three, four = populate(gallery, 4)
    ids = send(gallery, photo(10, shot=9))
    gallery.curation.merge(one, two, OPERATOR)
    gallery.curation.merge(two, three, OPERATOR)
    gallery.curation.delete(four, OPERATOR)
    with pytest.raises(NabiError, match="deleted"):
        gallery.labelling.name(ids, four, OPERATOR)
    gallery.labelling.name(ids, one, OPERATOR)
    assert gallery.sightings.get(ids)[0].cat_id == three


def test_case_18_a_merge_that_fails_halfway_changes_nothing(gallery, monkeypatch):
    one, two = populate(gallery, 2)
    before, history = contents(gallery), gallery.history()

    def fail(*_):
        raise sqlite3.OperationalError("disk I/O error")

    monkeypatch.setattr(Change, "delete", fail)
    with pytest.raises(sqlite3.OperationalError):
        gallery.curation.merge(one, two, OPERATOR)
    assert (contents(gallery), gallery.history()) == (before, history)


def test_case_19_deleted_and_merged_cats_leave_the_very_next_search(gallery):
    one, two, three = populate(gallery, 3)
    assert len(names(ask(gallery, photo(10, shot=9)))) == 3
    gallery.curation.merge(one, two, OPERATOR)
    gallery.curation.delete(three, OPERATOR)
    assert names(ask(gallery, photo(10, shot=9))) == ["Cat 2"]


def test_case_20_one_correction_changes_one_sighting_and_no_job_or_stale_page_overwrites_it(gallery):
    one, two = populate(gallery, 2)
    moved, *rest = ids_of(gallery, one)
    gallery.labelling.name([moved], two, OPERATOR)
    enrol(gallery, "Cat 1", 10, range(3))
    with pytest.raises(NabiError, match="in the meantime"):
        gallery.labelling.name([moved], one, OPERATOR, only_pending=True)
    assert ids_of(gallery, one) == rest


def test_case_21_earlier_unknown_sightings_are_suggested_for_a_new_cat(gallery):
    earlier = send(gallery, photo(1, shot=1))
    send(gallery, photo(2))
    gallery.labelling.name_new(send(gallery, photo(1)), "New", OPERATOR)
    assert gallery.review.pending_like(gallery.cats.find("New")) == earlier


def test_case_22_a_planted_wrong_label_tops_the_suspects_until_a_curator_vouches(gallery):
    cats = populate(gallery, 6, 4)
    planted = ids_of(gallery, cats[0])[:1]
    gallery.labelling.name(planted, cats[3], OPERATOR)
    first = gallery.review.suspects()[0]
    assert ([first.sighting.id], first.better.id) == (planted, cats[0])
    gallery.labelling.vouch(planted, OPERATOR)
    assert gallery.review.suspects() == []


def test_a_duplicate_tops_its_queue_until_it_is_told_apart(gallery):
    cats = populate(gallery, 6)
    pair = {cats[1], enrol(gallery, "Twin", 20, (7, 8))}
    assert {(first := gallery.review.duplicates()[0]).cat.id, first.other.id} == pair
    gallery.curation.tell_apart(*pair, OPERATOR)
    assert pair not in [{found.cat.id, found.other.id} for found in gallery.review.duplicates()]


def test_pending_sightings_are_grouped_by_cat(gallery):
    ids = [send(gallery, photo(coat, shot=shot))[0] for shot, coat in enumerate((1, 2, 1, 1, 2))]
    assert [[s.id for s in group] for group in gallery.review.pending()] == [[ids[0], *ids[2:4]], [ids[1], ids[4]]]


def test_an_undo_names_the_later_actions_that_need_it_and_changes_nothing(gallery):
    created = gallery.labelling.name_new(send(gallery, photo(1)), "New", OPERATOR)
    later = gallery.labelling.name(send(gallery, photo(1, shot=1)), gallery.cats.find("New"), OPERATOR)
    before = contents(gallery)
    with pytest.raises(UndoBlocked, match=f"#{later.id}"):
        gallery.undo(created.id)
    assert contents(gallery) == before


def test_an_undo_is_blocked_by_a_name_taken_since(gallery):
    deleted = gallery.curation.delete(enrol(gallery, "Tom", 1), OPERATOR)
    enrol(gallery, "tom", 2)
    with pytest.raises(UndoBlocked) as blocked:
        gallery.undo(deleted.id)
    assert [entry.action for entry in blocked.value.later] == ["import"]


def test_undoing_an_undo_does_it_again_and_ids_are_never_reused(gallery):
    first = enrol(gallery, "Tom", 1)
    after = contents(gallery)
    undone = gallery.undo(gallery.history()[0].id)
    assert not any(contents(gallery).values())
    gallery.undo(gallery.undo(undone.id).id)
    assert enrol(gallery, "Tom", 1) > first
    assert len(contents(gallery)["sightings"]) == len(after["sightings"])


def test_a_purge_removes_only_deleted_photos_and_ends_their_undo(gallery):
    one, _ = populate(gallery, 2)
    deleted = gallery.curation.delete(one, OPERATOR)
    assert gallery.purge() == 3
    assert [len(list(gallery.folder.glob(f"{kind}/*/*"))) for kind in ("photos", "thumbnails")] == [3, 3]
    with pytest.raises(NabiError, match="purged"):
        gallery.undo(deleted.id)
    assert gallery.check().problems == []


def test_filters_answer_what_caretakers_ask(gallery):
    today = datetime.now().isoformat()
    enrol(gallery, "Done", 1, neutered="yes", taken_at="2020-01-01", colony="Park")
    enrol(gallery, "Intact", 2, neutered="no", taken_at=today, colony="Park")
    enrol(gallery, "Maybe", 3, taken_at="2020-01-01")
    enrol(gallery, "Adopted", 4, status="adopted", taken_at="2020-01-01", colony="Park")
    found = {show: [cat.name for cat in gallery.cats.search(show=show).cats] for show in Show}
    assert found[Show.NOT_NEUTERED] == ["Intact", "Maybe"]
    assert found[Show.NOT_SEEN] == ["Done", "Maybe"]
    assert (found[Show.NEW], found[Show.GONE]) == (["Intact"], ["Adopted"])
    assert [(colony.cats, colony.neutered) for colony in gallery.colonies.all()] == [(2, 1)]


def test_colonies_are_renamed_and_merged_and_a_cat_moves(gallery):
    one, _ = enrol(gallery, "One", 1, colony="Park"), enrol(gallery, "Two", 2, colony="Dock")
    park, dock = map(gallery.colonies.find, ("park", "dock"))
    with pytest.raises(NabiError, match="merge the two"):
        gallery.colonies.rename(park, "DOCK", OPERATOR)
    gallery.colonies.merge(park, dock, OPERATOR)
    gallery.colonies.rename(dock, "Harbour", OPERATOR)
    gallery.curation.edit(one, {"colony": "Hill"}, OPERATOR)
    assert [(colony.name, colony.cats) for colony in gallery.colonies.all()] == [("Harbour", 1), ("Hill", 1)]


def test_a_volunteer_dates_and_flags_a_sighting_and_sees_the_answer(gallery, person):
    mina, curator = person("Mina"), person("Joon", Role.CURATOR)
    ids = send(gallery, photo(1), by=mina)
    gallery.labelling.annotate(ids, mina, taken_at="2024-05-01T10:00", flag="injured", note="left paw")
    assert len(gallery.sightings.awaiting_reply()) == 1
    gallery.labelling.reply(ids, "Vet on Monday", curator)
    (own,) = gallery.sightings.by_person(mina.id)
    assert (own.seen_at, own.reply, gallery.sightings.awaiting_reply()) == ("2024-05-01T10:00:00", "Vet on Monday", [])
    assert [entry.action for entry in gallery.history(person_id=mina.id)] == ["annotate", "upload"]


def test_a_stale_edit_does_not_befall_the_survivor_of_a_merge(gallery):
    one, two = populate(gallery, 2)
    gallery.curation.merge(one, two, OPERATOR)
    with pytest.raises(NabiError, match="merged in the meantime"):
        gallery.curation.edit(one, {"notes": "stale"}, OPERATOR)


def test_a_question_keeps_the_flags_note_and_a_date_is_for_the_whole_visit(gallery):
    first, second = send(gallery, photo(1), photo(1, shot=1))
    gallery.labelling.annotate([first], OPERATOR, taken_at="2024-05-01", flag="injured", note="bleeding")
    gallery.labelling.ask([first], "Who?", OPERATOR)
    asked, other = gallery.sightings.get([first, second])
    assert (asked.note, other.seen_at) == ("bleeding\nWho?", "2024-05-01T00:00:00")
