from dataclasses import replace

import pytest

from gallery.store.roles import OPERATOR
from reid_core.images.box import WHOLE
from tests.support.drawn import draw, photo, saved, turned
from tests.support.galleries import ask, contents, enrol, names, populate, send, sent


def test_an_empty_gallery_says_unknown(gallery):
    answer = ask(gallery, photo(1))
    assert (answer.verdict, answer.candidates) == ("unknown", [])


def test_a_known_cat_is_a_match_among_five_and_a_stranger_is_not(gallery):
    populate(gallery)
    before = contents(gallery, ["photos", "sightings", "features"])
    known, stranger = ask(gallery, photo(30, shot=9)), ask(gallery, photo(999))
    assert (known.verdict, names(known)[0], len(known.candidates)) == ("match", "Cat 3", 5)
    assert stranger.verdict == "unknown"
    assert contents(gallery, before) == before


def test_the_next_upload_knows_a_new_cat_but_not_a_pending_one(gallery):
    ids = send(gallery, photo(1))
    assert ask(gallery, photo(1, shot=1)).candidates == []
    gallery.labelling.name_new(ids, "치즈", OPERATOR)
    assert names(ask(gallery, photo(1, shot=1))) == ["치즈"]


def test_every_orientation_gives_the_same_box_and_match(gallery):
    populate(gallery, 3)
    upright = gallery.identify.query(turned(draw(20, shot=7), 1))
    for orientation in range(9):
        query = gallery.identify.query(turned(draw(20, shot=7), orientation))
        assert query.box.overlap(upright.box) > 0.97
        assert names(gallery.identify.answer([query]))[0] == "Cat 2"


def test_with_no_cat_found_the_whole_photo_or_a_drawn_box_is_matched(gallery, monkeypatch):
    populate(gallery, 3)
    box = gallery.vision.find(draw(20))[0]
    monkeypatch.setattr(gallery.vision, "find", lambda image: [])
    whole = ask(gallery, saved(draw(20, shot=8).crop(box.pixels(480, 320))))
    assert (whole.cats_found, whole.verdict, names(whole)[0], whole.advice[0]) == (0, "unsure", "Cat 2", "no_cat")
    ids = send(gallery, photo(20, shot=9))
    assert gallery.sightings.get(ids)[0].box == WHOLE
    gallery.uploading.rebox(ids[0], box, OPERATOR)
    drawn = gallery.identify.of_sightings(gallery.sightings.get(ids))
    assert (drawn.verdict, names(drawn)[0]) == ("match", "Cat 2")


def test_several_photos_of_one_cat_get_one_list(gallery):
    populate(gallery)
    files = [photo(40, shot=shot) for shot in (5, 6, 7)]
    assert names(ask(gallery, *files))[0] == "Cat 4"
    assert len(set(names(ask(gallery, *files)))) == 5
    assert [len(visit) for visit in gallery.uploading.upload(sent(*files), OPERATOR).visits] == [3]
    assert [len(visit) for visit in gallery.uploading.upload(sent(*files), OPERATOR, together=False).visits] == [
        1,
        1,
        1,
    ]


def test_two_cats_sent_as_one_are_not_a_match(gallery):
    populate(gallery)
    answer = ask(gallery, photo(40, shot=5), photo(40, shot=6), photo(999))
    assert (answer.verdict, answer.advice) == ("unsure", ["mixed"])


def test_a_near_tie_is_unsure(gallery):
    enrol(gallery, "Black", 1, (0, 1))
    enrol(gallery, "Also black", 1, (2, 3))
    answer = ask(gallery, photo(1, shot=4))
    assert (answer.verdict, answer.advice[0]) == ("unsure", "tie")


def test_a_wanderer_is_ranked_with_the_colonys_own_cats_and_pointed_out(gallery):
    enrol(gallery, "Park cat", 1, colony="Park")
    enrol(gallery, "Dock cat", 2, colony="Dock")
    wanderer = ask(gallery, photo(2, shot=5), colony="park")
    assert (names(wanderer), wanderer.elsewhere, wanderer.likeliest) == (
        ["Dock cat", "Park cat"],
        wanderer.candidates[0],
        wanderer.candidates[0],
    )
    assert ask(gallery, photo(1, shot=5), colony="Park").verdict == "match"
    assert names(ask(gallery, photo(2, shot=5), colony="Nowhere")) == ["Dock cat", "Park cat"]


@pytest.mark.parametrize("status", ["dead", "adopted"])
def test_a_cat_that_is_gone_is_never_a_match(gallery, status):
    enrol(gallery, "Gone", 1, status=status)
    answer = ask(gallery, photo(1, shot=5))
    assert (answer.verdict, answer.advice, names(answer)) == ("unsure", ["gone"], ["Gone"])


def test_what_another_process_changes_is_seen_at_once(gallery, opened):
    assert ask(gallery, photo(1)).candidates == []
    enrol(opened(), "From the command", 1)
    assert names(ask(gallery, photo(1, shot=5))) == ["From the command"]


def test_a_cat_of_no_known_colony_is_found_in_every_colony(gallery):
    enrol(gallery, "Anywhere", 1)
    enrol(gallery, "Park cat", 2, colony="Park")
    assert ask(gallery, photo(1, shot=5), colony="Park").verdict == "match"


@pytest.mark.parametrize("cats", [0, 8])
def test_two_unlike_new_cats_sent_as_one_are_called_mixed(gallery, cats):
    populate(gallery, cats)
    two_cats = ask(gallery, photo(998), photo(998, shot=1), photo(500), photo(500, shot=1))
    one_cat = ask(gallery, photo(998), photo(998, shot=1))
    assert (two_cats.verdict, two_cats.advice) == ("unknown", ["mixed"])
    assert (one_cat.verdict, one_cat.advice) == ("unknown", [])


def test_two_known_cats_sent_as_one_are_called_mixed(gallery):
    populate(gallery)
    answer = ask(gallery, photo(40, shot=5), photo(40, shot=6), photo(10, shot=5))
    assert (answer.verdict, answer.advice) == ("unsure", ["mixed"])


@pytest.mark.parametrize("searchable", [0, 6])
def test_an_incomplete_index_says_neither_unknown_nor_match(gallery, opened, searchable):
    populate(gallery, 3)
    gallery.record.run("DELETE FROM features WHERE id > ?", searchable)
    behind = opened()
    for coat in (10, 30, 999):
        answer = ask(behind, photo(coat, shot=9))
        assert (answer.verdict, answer.advice[0]) == ("unsure", "catching_up")
    behind.catch_up()
    assert [ask(behind, photo(coat, shot=9)).verdict for coat in (30, 999)] == ["match", "unknown"]


@pytest.mark.parametrize(
    ("verdict", "first", "new", "headline"),
    [
        ("match", 0.98, 0.01, "this_is"),
        ("unsure", 0.95, 0.02, "probably"),
        ("unsure", 0.6, 0.3, "one_of_these"),
        ("unsure", None, None, "one_of_these"),
        ("unsure", 0.2, 0.75, "probably_new"),
        ("unknown", 0.05, 0.9, "probably_new"),
    ],
)
def test_the_headline_follows_the_probability(gallery, verdict, first, new, headline):
    enrol(gallery, "Tom", 1)
    answer = ask(gallery, photo(1, shot=5))
    candidates = [replace(answer.candidates[0], probability=first)]
    assert replace(answer, verdict=verdict, candidates=candidates, new_probability=new).headline == headline
