"""What the server makes of actions that waited on a phone, came twice, or were made on an old screen."""

from urllib.parse import urlencode

import pytest

from gallery.store.roles import OPERATOR
from nabi.texts import Texts
from nabi.web.handlers import HANDLERS, Call
from nabi.web.site import Site
from tests.support.drawn import photo
from tests.support.galleries import enrol, send, sent, visit_of
from tests.support.handlers import answer


@pytest.fixture
def jun(person):
    return person("Jun")


@pytest.fixture
def cats(gallery):
    return enrol(gallery, "Tom", 10), enrol(gallery, "Mimi", 20)


@pytest.fixture
def act(site, jun):
    def act(handler, by=jun, **fields):
        return answer(site, handler, urlencode(fields, doseq=True), by)

    return act


def named(gallery, ids):
    return [sighting.cat_id for sighting in gallery.sightings.get(ids)]


@pytest.mark.parametrize("arrival", [(0, 1), (1, 0)])
def test_a_persons_later_name_holds_with_no_question_whichever_arrives_first(gallery, jun, cats, act, arrival):
    ids, seen = send(gallery, photo(10, shot=5), by=jun), gallery.version()
    for tap in arrival:
        assert not act("name", sighting=ids, cat=cats[tap], _seen=seen, _at=1_700_000_000_000 + tap, _id=tap).question
    assert named(gallery, ids) == [cats[1]]


def test_another_persons_name_is_still_asked_about(gallery, jun, cats, act):
    ids, seen = send(gallery, photo(10, shot=5), by=jun), gallery.version()
    gallery.labelling.name(ids, cats[0], OPERATOR)
    assert act("name", sighting=ids, cat=cats[1], _seen=seen).question


@pytest.mark.parametrize("order", [("name", "take_back"), ("take_back", "name"), ("name", "take_back", "take_back")])
def test_an_action_that_is_taken_back_has_no_effect_whether_or_not_it_had_arrived(gallery, jun, cats, act, order):
    ids = send(gallery, photo(10, shot=5), by=jun)
    fields = {"name": {"sighting": ids, "cat": cats[0], "_id": "a"}, "take_back": {"action_id": "a", "_id": "b"}}
    for handler in order:
        act(handler, **fields[handler])
    assert named(gallery, ids) == [None]


def test_a_photo_that_was_added_on_an_old_screen_gets_the_name_too(gallery, jun, cats, act):
    ids, seen = send(gallery, photo(10, shot=5), by=jun), gallery.version()
    (both,) = gallery.uploading.upload(sent(photo(10, shot=6)), jun, join=ids).visits
    act("name", sighting=ids, cat=cats[0], _seen=seen)
    assert named(gallery, both) == [cats[0], cats[0]]


def test_an_injury_and_its_description_are_one_report_and_so_are_two_cannot_tells(gallery, jun, act):
    ids = send(gallery, photo(10), by=jun)
    visit = visit_of(gallery, ids).id
    for text in ("", "limps", "limps"):
        act("tell", visit=visit, flag="injured", text=text)
        act("ask", visit=visit)
    said = [(message.kind, message.text) for message in visit_of(gallery, ids).conversation.messages]
    assert said == [("flag", "limps"), ("question", None)]


def test_an_injury_stays_with_its_box_when_the_other_cat_is_chosen(gallery, jun, act):
    ids = send(gallery, photo(10, 20), by=jun)
    (hurt,) = gallery.sightings.get(ids)
    act("tell", visit=hurt.visit_id, flag="injured")
    act("choose_cat", sighting=hurt.id, box=hurt.found[1])
    flags = {one.box: visit_of(gallery, [one.id]).conversation.flags for one in gallery.sightings.in_photo(hurt.photo)}
    assert [bool(flags[box]) for box in hurt.found] == [True, False]


def test_a_cat_that_is_in_the_photo_already_is_not_offered_and_is_asked_about(gallery, jun, cats, act):
    (left,) = send(gallery, photo(10, 20), by=jun)
    right = gallery.uploading.add_second_cat(left, gallery.sightings.get([left])[0].found[1], jun)
    act("name", sighting=left, cat=cats[0])
    offered = gallery.identify.of_sightings(gallery.sightings.get([right]), "").candidates
    assert [candidate.cat.id for candidate in offered] == [cats[1]]
    assert "Another box in this photo" in act("name", sighting=right, cat=cats[0]).question
    act("name", sighting=right, cat=cats[0], _agree="twice_in_photo")
    assert named(gallery, [right]) == [cats[0]]


def test_the_answer_offers_today_for_undated_photos_of_different_cats(gallery, jun, act):
    visits = gallery.uploading.upload(sent(photo(10), photo(20)), jun, together=False).visits
    query = {"visit": [ids[0] for ids in visits]}
    assert "2 photos have no date" in act("page_answer", **query).html
    act("date_today", sighting=query["visit"])
    assert "no date" not in act("page_answer", **query).html
    assert all(sighting.seen_at for sighting in gallery.sightings.get(query["visit"]))


def test_a_refused_upload_is_still_refused_when_it_is_replayed_after_a_restart(gallery, jun):
    form = urlencode({"file": "refused:Disk full.", "file_name": "my street.jpg", "file_time": 0, "_id": "a"})
    for _ in range(2):
        reply = HANDLERS["upload"].answer(Call(Site(gallery), jun, Texts("en"), "").with_query(form))
        assert (bool(reply.error), reply.facts) == (True, {"stored": []})
    assert "my street" not in gallery.record.value("SELECT reply FROM receipts")
