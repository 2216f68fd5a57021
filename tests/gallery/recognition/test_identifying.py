from concurrent.futures import ThreadPoolExecutor
from unicodedata import normalize

import pytest
from PIL import ExifTags, Image

from gallery.catalogue.cats import NameTaken
from gallery.catalogue.visits import visits_of
from gallery.store.photos import View
from gallery.store.roles import OPERATOR, NotAllowed
from reid_core.box import WHOLE, Box
from reid_core.errors import NabiError
from tests.support.drawn import draw, photo, saved, turned
from tests.support.galleries import ask, contents, enrol, names, populate, send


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


def test_case_2_every_orientation_gives_the_same_box_and_match(gallery):
    populate(gallery, 3)
    upright = gallery.identify.query(turned(draw(20, shot=7), 1))
    for orientation in range(9):
        query = gallery.identify.query(turned(draw(20, shot=7), orientation))
        assert query.box.overlap(upright.box) > 0.97
        assert names(gallery.identify.answer([query]))[0] == "Cat 2"


def test_cases_3_and_4_the_capture_time_is_kept_and_the_place_is_not(gallery):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2024:05:01 16:14:20"
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSAreaInformation] = "SECRETALLEY"
    data = saved(draw(1), exif=exif, comment="SECRETALLEY", xmp=b"SECRETALLEY")
    (sighting,) = gallery.sightings.get(send(gallery, data))
    assert sighting.taken_at == "2024-05-01T16:14:20"
    stored = [path.read_bytes() for path in gallery.folder.rglob("*") if path.is_file()]
    served = [gallery.photos.view(sighting.photo, sighting.box, view) for view in View]
    assert not any(b"SECRETALLEY" in content or b"Exif\0" in content for content in stored + served)


def test_case_6_a_photo_sent_twice_is_said_to_be_known(gallery):
    first = send(gallery, photo(1))
    again = gallery.intake.upload([photo(1)], OPERATOR)
    assert (again.visits, again.known, again.change.id) == ([first], 1, None)


def test_case_7_naming_one_of_two_cats_leaves_the_other_alone(gallery):
    (left,) = send(gallery, photo(1, 2))
    right = gallery.intake.other_cat(left, gallery.sightings.get([left])[0].found[1], OPERATOR)
    gallery.labelling.name_new([left], "Left", OPERATOR)
    assert [s.cat for s in gallery.sightings.get([left, right])] == ["Left", None]
    gallery.labelling.name_new([right], "Right", OPERATOR)
    assert [names(ask(gallery, photo(coat, shot=3)))[0] for coat in (1, 2)] == ["Left", "Right"]


def test_case_8_with_no_cat_found_the_whole_photo_or_a_drawn_box_is_matched(gallery, monkeypatch):
    populate(gallery, 3)
    box = gallery.vision.find(draw(20))[0]
    monkeypatch.setattr(gallery.vision, "find", lambda image: [])
    whole = ask(gallery, saved(draw(20, shot=8).crop(box.pixels(480, 320))))
    assert (whole.cats_found, whole.verdict, names(whole)[0], whole.advice[0]) == (0, "unsure", "Cat 2", "no_cat")
    ids = send(gallery, photo(20, shot=9))
    assert gallery.sightings.get(ids)[0].box == WHOLE
    gallery.intake.rebox(ids[0], box, OPERATOR)
    drawn = gallery.identify.of_sightings(gallery.sightings.get(ids))
    assert (drawn.verdict, names(drawn)[0]) == ("match", "Cat 2")


def test_case_9_several_photos_of_one_cat_get_one_list(gallery):
    populate(gallery)
    files = [photo(40, shot=shot) for shot in (5, 6, 7)]
    assert names(ask(gallery, *files))[0] == "Cat 4"
    assert len(set(names(ask(gallery, *files)))) == 5
    assert [len(visit) for visit in gallery.intake.upload(files, OPERATOR).visits] == [3]
    assert [len(visit) for visit in gallery.intake.upload(files, OPERATOR, together=False).visits] == [1, 1, 1]


def test_two_cats_sent_as_one_are_not_a_match(gallery):
    populate(gallery)
    answer = ask(gallery, photo(40, shot=5), photo(40, shot=6), photo(999))
    assert (answer.verdict, answer.advice) == ("unsure", ["mixed"])


def test_case_11_a_near_tie_is_unsure(gallery):
    enrol(gallery, "Black", 1, (0, 1))
    enrol(gallery, "Also black", 1, (2, 3))
    answer = ask(gallery, photo(1, shot=4))
    assert (answer.verdict, answer.advice[0]) == ("unsure", "tie")


def test_case_12_a_double_tap_or_two_people_at_once_make_one_cat(gallery, person):
    people = [person("One"), person("Two")]
    ids = [send(gallery, photo(1, shot=shot), by=by) for shot, by in enumerate(people)]
    spellings = ["치즈 Tom", " 치즈  TOM ", normalize("NFD", "치즈 tom"), "치즈 Ｔｏｍ"]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(gallery.labelling.name_new, ids * 2, spellings, people * 2))
    assert [cat.sightings for cat in gallery.cats.search().cats] == [2]


def test_a_new_cat_is_not_slipped_into_an_old_one_of_that_name(gallery):
    enrol(gallery, "Cheese", 1)
    with pytest.raises(NameTaken):
        gallery.labelling.name_new(send(gallery, photo(2)), "cheese", OPERATOR)


@pytest.mark.parametrize("name", ["나비", "🐈‍⬛", "../a/b", "<b>x</b>", "1", "'; DROP TABLE cats; --", "{name}", "%"])
def test_case_13_any_text_is_a_name_and_never_an_id(gallery, name):
    other = enrol(gallery, "First", 1)
    cat = gallery.cats.get(enrol(gallery, name, 2))
    assert (cat.name, cat.id != other) == (name, True)
    assert gallery.cats.search(name).cats == [cat]


def test_a_colony_narrows_the_search_and_a_wanderer_is_shown(gallery):
    enrol(gallery, "Park cat", 1, colony="Park")
    enrol(gallery, "Dock cat", 2, colony="Dock")
    wanderer = ask(gallery, photo(2, shot=5), colony="park")
    assert (names(wanderer), wanderer.elsewhere.cat.name, wanderer.verdict) == (["Park cat"], "Dock cat", "unsure")
    assert ask(gallery, photo(1, shot=5), colony="Park").verdict == "match"
    assert names(ask(gallery, photo(2, shot=5), colony="Nowhere")) == ["Dock cat", "Park cat"]


@pytest.mark.parametrize("status", ["dead", "adopted"])
def test_a_cat_that_is_gone_is_never_a_match(gallery, status):
    enrol(gallery, "Gone", 1, status=status)
    answer = ask(gallery, photo(1, shot=5))
    assert (answer.verdict, answer.advice, names(answer)) == ("unsure", ["gone"], ["Gone"])


def test_a_missing_cat_that_is_seen_again_is_flagged_for_curators(gallery):
    cat = enrol(gallery, "Lost", 1, status="missing")
    gallery.labelling.name(send(gallery, photo(1, shot=5)), cat, OPERATOR)
    assert [visit[0].flag for visit in gallery.sightings.awaiting_reply()] == ["seen_again"]


def test_a_correction_keeps_the_cat_that_was_wrongly_suggested(gallery):
    wrong, right = enrol(gallery, "Wrong", 1), enrol(gallery, "Right", 2)
    ids = send(gallery, photo(1, shot=5))
    gallery.identify.of_sightings(gallery.sightings.get(ids))
    gallery.labelling.name(ids, right, OPERATOR)
    assert gallery.sightings.get(ids)[0].not_cat_id == wrong
    assert vars(gallery.models.uptake()[1]) == {"named": 1, "took_first": 0, "matches": 1, "overruled": 1}


def test_volunteers_change_and_undo_only_what_is_theirs(gallery, person):
    mina, joon, cats = person("Mina"), person("Joon"), populate(gallery, 2)
    ids = send(gallery, photo(10, shot=5), by=mina)
    change = gallery.labelling.name(ids, cats[0], mina)
    for attempt in (
        lambda: gallery.labelling.name(ids, cats[1], joon),
        lambda: gallery.labelling.remove(ids, joon),
        lambda: gallery.intake.rebox(ids[0], WHOLE, joon),
        lambda: gallery.undo(change.id, joon),
    ):
        with pytest.raises(NotAllowed):
            attempt()
    gallery.undo(change.id, mina)
    assert gallery.sightings.get(ids)[0].cat is None


def test_what_another_process_changes_is_seen_at_once(gallery, opened):
    assert ask(gallery, photo(1)).candidates == []
    enrol(opened(), "From the command", 1)
    assert names(ask(gallery, photo(1, shot=5))) == ["From the command"]


def test_visits_join_by_label_time_or_near_copy(gallery):
    enrol(gallery, "A", 1, (0,), taken_at="2024-01-01 10:00")
    enrol(gallery, "A", 1, (1,), taken_at="2024-01-01 10:25")
    enrol(gallery, "A", 1, (2,), taken_at="2024-01-01 11:00")
    enrol(gallery, "A", 1, (3, 4), visit="given")
    cat = enrol(gallery, "A", 1, (5,))
    gallery.labelling.name(send(gallery, saved(draw(1, shot=5).resize((360, 240)))), cat, OPERATOR)
    visits = sorted(sorted(s.id for s in visit) for visit in visits_of(gallery.sightings.of_cat(cat)))
    assert visits == [[1, 2], [3], [4, 5], [6, 7]]


@pytest.mark.parametrize("text", ["", "1 2 3", "10 20 300 400", "0.5 0 0.4 1", "nan 0 1 1", "0 0 1 inf"])
def test_a_box_that_is_not_one_is_refused(text):
    with pytest.raises(NabiError, match="four numbers"):
        Box.parse(text)


def test_one_new_name_in_two_colonies_is_not_one_cat(gallery):
    gallery.labelling.name_new(send(gallery, photo(1), colony="Park"), "치즈", OPERATOR)
    with pytest.raises(NameTaken):
        gallery.labelling.name_new(send(gallery, photo(2), colony="Dock"), "치즈", OPERATOR)


def test_a_cat_of_no_known_colony_is_found_in_every_colony(gallery):
    enrol(gallery, "Anywhere", 1)
    enrol(gallery, "Park cat", 2, colony="Park")
    assert ask(gallery, photo(1, shot=5), colony="Park").verdict == "match"


def test_the_flag_for_a_missing_cat_follows_corrections(gallery):
    lost, other = enrol(gallery, "Lost", 1, status="missing"), enrol(gallery, "Other", 2)
    ids, flags = send(gallery, photo(1, shot=5)), []
    for cat in (other, lost, other):
        gallery.labelling.name(ids, cat, OPERATOR)
        flags.append(gallery.sightings.get(ids)[0].flag)
    assert flags == [None, "seen_again", None]
