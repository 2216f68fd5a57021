from collections import Counter
from dataclasses import replace

import pytest
from PIL import Image

from gallery.batch_identify import read_questions
from gallery.gallery import Gallery
from gallery.importing.sources import Item, Source
from gallery.store.roles import OPERATOR
from tests.support.clips import MJPEG, clip, filmed, scene
from tests.support.drawn import draw, photo
from tests.support.galleries import enrol, names, sent
from tests.support.importing import remarks, run

PLACE = "+37.5665+126.9780/"
TWO_CATS = {
    "together": lambda: clip(10, 20),
    "in turn": lambda: filmed(scene(10, seconds=6) + scene(20, seconds=3)),
}


@pytest.fixture
def card(tmp_path):
    def write(files):
        for name, data in files.items():
            (tmp_path / "card" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "card" / name).write_bytes(data)
        return tmp_path / "card"

    return write


def visits(gallery):
    return Counter(sighting.visit_id for sighting in gallery.sightings.all())


def test_a_clip_is_one_dated_visit_and_nothing_else_of_it_is_kept(gallery, card):
    gallery.change_settings(time_zone="Asia/Seoul")
    data = clip(10, tags={"creation_time": "2024-05-06T10:08:09Z", "location": PLACE})
    assert PLACE.encode() in data
    report = run(gallery, card({"Tom/a.mp4": data}))
    sightings = gallery.sightings.all()
    assert report.added == len(sightings) == 3
    assert {(one.cat, one.taken_at, one.visit_id) for one in sightings} == {("Tom", "2024-05-06T19:08:09", 1)}
    stored = [path.read_bytes() for path in gallery.folder.rglob("*") if path.is_file()]
    assert not any(PLACE.encode() in content or b"ftyp" in content for content in stored)


def test_a_clip_with_no_time_is_dated_by_its_name(gallery, card):
    run(gallery, card({"VID_20240506_190809.mp4": clip(10)}))
    assert {one.taken_at for one in gallery.sightings.all()} == {"2024-05-06T19:08:09"}


def test_a_cat_that_passes_in_two_seconds_of_a_minute_is_found(gallery, card):
    run(gallery, card({"a.mp4": filmed(scene(seconds=31) + scene(10, seconds=2) + scene(seconds=27))}))
    assert [one.shows_cat for one in gallery.sightings.all()] == [True, True]


def test_a_clip_with_no_cat_keeps_one_empty_frame(gallery, card):
    run(gallery, card({"a.mp4": clip()}))
    assert [one.shows_cat for one in gallery.sightings.all()] == [False]


@pytest.mark.parametrize("how", TWO_CATS)
def test_only_the_main_cat_of_a_clip_gets_its_name(gallery, card, how):
    report = run(gallery, card({"Tom/a.mp4": TWO_CATS[how]()}))
    gallery.sorting.sort_all(OPERATOR)
    assert len(visits(gallery)) == 2
    assert len({(one.visit_id, one.cat) for one in gallery.sightings.all()}) == 2
    assert gallery.sightings.count_pending()
    assert report.added == len(gallery.sightings.all())
    assert "several cats" in remarks(report)
    assert gallery.identify.of_files([photo(10, shot=9)]).verdict == "match"


@pytest.mark.parametrize("how", TWO_CATS)
def test_each_cat_of_a_clip_gets_its_own_answer(gallery, card, how):
    enrol(gallery, "Tom", 10)
    enrol(gallery, "Bo", 20)
    data = TWO_CATS[how]()
    path = str(card({"a.mp4": data}) / "a.mp4")
    (reply,) = gallery.identify_files(read_questions([path]))
    assert reply.files == [path]
    assert [names(answer)[0] for answer in (reply.answer, *reply.answer.others)] == ["Tom", "Bo"]
    uploaded = gallery.uploading.upload(sent(data), OPERATOR).visits
    assert [names(gallery.identify.of_sightings(gallery.sightings.get(ids)))[0] for ids in uploaded] == ["Tom", "Bo"]


def test_a_clip_is_known_when_it_comes_again_and_a_removed_frame_stays_removed(gallery, card):
    data = clip(10)
    (ids,) = gallery.uploading.upload(sent(data), OPERATOR).visits
    gallery.labelling.name_new(ids, "Tom", OPERATOR)
    gallery.labelling.remove(ids[:1], OPERATOR)
    gallery.purge()
    again = gallery.uploading.upload(sent(data), OPERATOR)
    assert (again.visits, again.known) == ([ids[1:]], 1)
    report = run(gallery, card({"a.mp4": data}))
    assert (report.added, report.known, len(gallery.sightings.all())) == (0, 1, 2)


def test_a_removed_clip_stays_removed_but_an_undone_import_can_be_run_again(gallery, card):
    folder = card({"a.mp4": clip(10)})
    gallery.undo(run(gallery, folder).change_id)
    assert run(gallery, folder).added == 3
    gallery.labelling.remove([one.id for one in gallery.sightings.all()], OPERATOR)
    gallery.purge()
    assert run(gallery, folder).stayed_deleted == 1
    assert not gallery.sightings.all()


def test_a_pending_clip_that_comes_again_in_a_cats_folder_is_named_whole(gallery, card):
    gallery.uploading.upload(sent(clip(10)), OPERATOR)
    assert run(gallery, card({"Tom/a.mp4": clip(10)})).known == 1
    assert [one.cat for one in gallery.sightings.all()] == ["Tom"] * 3


def test_a_lost_frame_is_mended_by_its_clip(gallery):
    gallery.uploading.upload(sent(clip(10)), OPERATOR)
    gallery.photos.path(gallery.sightings.all()[1].photo).unlink()
    gallery.uploading.upload(sent(clip(10)), OPERATOR)
    assert (gallery.check().problems, len(gallery.sightings.all())) == ([], 3)


def test_a_live_photo_counts_once_but_a_trail_cameras_photo_and_clip_both_count(gallery, card):
    live = clip(10, container="mov", tags={"com.apple.quicktime.content.identifier": "1"})
    files = {"a.JPG": photo(10), "a.MOV": live, "b.JPG": photo(20, shot=9), "b.AVI": clip(20, **MJPEG)}
    report = run(gallery, card(files))
    assert (report.added, report.ignored) == (5, ["a.MOV"])


def test_bad_clips_are_named_and_the_rest_arrive(gallery, card):
    report = run(gallery, card({"cut.mp4": clip(10)[:900], "empty.mov": b"", "text.avi": b"hi", "clip.jpg": clip(20)}))
    assert sorted(label for label, _ in report.skipped) == ["cut.mp4", "empty.mov", "text.avi"]
    assert report.added == 3


def test_a_cat_that_slowly_changes_its_look_stays_one_cat(gallery, card):
    turning = [Image.blend(draw(10), draw(20), step / 29) for step in range(30)]
    run(gallery, card({"a.mp4": filmed(turning)}))
    assert len(visits(gallery)) == 1


@pytest.mark.slow
@pytest.mark.parametrize("low_cosine", [0.35, 0.7])  # the second, where each cat's photos are much alike
def test_each_real_clip_is_one_visit_that_matches_its_cats_still(photos, tmp_path, low_cosine):
    gallery = Gallery(tmp_path / "real")
    model = gallery.models.live()
    judge = replace(model.calibration.judge, low_cosine=low_cosine)
    gallery.models.recalibrate(model.id, replace(model.calibration, judge=judge))
    stills = sorted((photos / "clips").glob("*.jpg"))
    gallery.import_from(Source([Item(one.name, {"cat": one.stem}, one.read_bytes) for one in stills]))
    for still in stills:
        answer = gallery.identify.of_files([still.with_suffix(".mp4").read_bytes()])
        assert (names(answer)[0], answer.others) == (still.stem, [])
