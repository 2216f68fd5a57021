"""What is kept of a camera's files."""

from datetime import datetime

import pytest
from filelock import FileLock
from PIL import ExifTags, Image, ImageFilter

from gallery.store.photos import photo_files
from gallery.store.roles import OPERATOR, NotAllowed, Role
from reid_core.errors import NabiError
from tests.support.cameras import add_camera, receive, visit_sizes, write
from tests.support.clips import clip, filmed, scene
from tests.support.drawn import draw, photo, saved
from tests.support.galleries import send


@pytest.fixture
def camera(gallery, tmp_path):
    return add_camera(gallery, tmp_path / "ftp")


def blurred(coat, shot):
    return saved(draw(coat, shot=shot, noise=25).filter(ImageFilter.GaussianBlur(7)), quality=95)


def frames(camera, coat, seconds):
    """They differ enough for none to be passed over as a repeat."""
    return [write(camera, photo(coat, shot=second, noise=25), second) for second in seconds]


def test_a_visit_keeps_four_frames_and_nothing_is_kept_of_an_empty_one(gallery, camera):
    files = [*frames(camera, 10, range(0, 100, 10)), write(camera, photo(shot=1), 2000), *frames(camera, 40, [4000])]
    received = receive(gallery, camera, *files)
    assert (received.files, received.empty, received.added, visit_sizes(gallery)) == (12, 1, 5, [4, 1])
    assert len(list(photo_files(gallery.folder))) == gallery.record.value("SELECT count(*) FROM features") == 5
    assert {(one.colony, one.cat, one.seen_at[:10]) for one in gallery.sightings.all()} == {
        ("Park", None, "2025-03-05")
    }


def test_frames_that_come_one_by_one_make_one_visit_in_which_sharp_ones_replace_blurred_ones(gallery, camera):
    for second in range(0, 40, 10):
        receive(gallery, camera, write(camera, blurred(10, second), second))
    for file in frames(camera, 10, range(40, 120, 10)):
        receive(gallery, camera, file)
    assert visit_sizes(gallery) == [4]
    assert sum(one.seen_at >= "2025-03-05T22:00:40" for one in gallery.sightings.all()) >= 3
    assert (len(list(photo_files(gallery.folder))), gallery.purgeable(), gallery.check().problems) == (4, 0, [])
    assert [entry.action for entry in gallery.history()].count("delivery") == 1


def test_no_frame_leaves_a_visit_that_a_person_has_touched(gallery, camera):
    receive(gallery, camera, *(write(camera, blurred(10, second), second) for second in range(0, 120, 30)))
    before = [one.id for one in gallery.sightings.all()]
    gallery.conversations.tell(gallery.sightings.all()[0].visit_id, "Limps", OPERATOR)
    receive(gallery, camera, *frames(camera, 10, [100, 110]))
    assert ([one.id for one in gallery.sightings.all()][:4], visit_sizes(gallery)) == (before, [4, 2])


def test_a_visit_that_is_named_while_its_next_frames_are_sorted_keeps_its_own(gallery, camera, monkeypatch):
    receive(gallery, camera, *(write(camera, blurred(10, second), second) for second in range(0, 120, 30)))
    ids, read = [one.id for one in gallery.sightings.all()], gallery.intake.read

    def name_and_read(*photo):
        with gallery.record.transaction():
            if not gallery.cats.count():
                gallery.labelling.name_new(ids, "Tom", OPERATOR)
        return read(*photo)

    monkeypatch.setattr(gallery.intake, "read", name_and_read)
    receive(gallery, camera, *frames(camera, 10, [100, 110]))
    assert [one.cat for one in gallery.sightings.all()] == ["Tom"] * 4 + [None] * 2


def test_a_frame_that_only_repeats_the_last_never_reaches_the_backbone(gallery, camera, monkeypatch):
    files = [write(camera, saved(draw(10), quality=95 - second), second) for second in range(8)]
    described, describe = [], gallery.vision.describe
    monkeypatch.setattr(gallery.vision, "describe", lambda *what: described.append(what) or describe(*what))
    assert (receive(gallery, camera, *files).files, len(described), visit_sizes(gallery)) == (8, 1, [1])


@pytest.mark.parametrize(("name", "looks"), [("20250305_2200{:02}.jpg", 8), ("{}.jpg", 20)], ids=["dated", "undated"])
def test_only_some_frames_of_a_steady_scene_are_searched_if_the_camera_dates_them(
    gallery, camera, monkeypatch, name, looks
):
    cats = [(10,)] * 10 + [(10, 40)] * 10
    files = [write(camera, photo(*coats, shot=at), at, name.format(at)) for at, coats in enumerate(cats)]
    searched, find = [], gallery.vision.find
    monkeypatch.setattr(gallery.vision, "find", lambda image: searched.append(image) or find(image))
    received = receive(gallery, camera, *files)
    assert (received.files, received.empty, len(searched), len(visit_sizes(gallery))) == (20, 0, looks, 2)


def test_a_clip_and_its_still_are_one_visit_and_an_empty_clip_leaves_nothing(gallery, camera):
    with_cat, empty = write(camera, clip(10), 1, "a.mp4"), write(camera, filmed(scene()), 5000, "b.mp4")
    received = receive(gallery, camera, *frames(camera, 10, [0]), with_cat, empty)
    assert (received.files, received.empty, visit_sizes(gallery)) == (3, 1, [4])
    assert (gallery.record.value("SELECT count(*) FROM features"), gallery.check().problems) == (4, [])


def test_each_of_two_cats_at_the_bowl_has_a_visit(gallery, camera):
    receive(gallery, camera, *(write(camera, photo(10, 40, shot=at, noise=20), at) for at in range(0, 180, 30)))
    lefts = [{one.box.left < 0.5 for one in visit.sightings} for visit in gallery.visits.existing([1, 2])]
    assert (visit_sizes(gallery), sorted(map(list, lefts))) == ([4, 4], [[False], [True]])


def test_two_cameras_of_one_colony_never_share_a_visit(gallery, camera, tmp_path):
    other = add_camera(gallery, tmp_path / "other")
    receive(gallery, camera, *frames(camera, 10, [0]))
    receive(gallery, other, *frames(other, 10, [5]))
    gallery.sorting.sort_all(OPERATOR)
    assert visit_sizes(gallery) == [1, 1]


def test_a_file_that_comes_again_under_any_name_adds_nothing_even_after_a_purge(gallery, camera, opened):
    files = frames(camera, 10, range(0, 80, 10))
    receive(gallery, camera, *files)
    gallery.labelling.remove([one.id for one in gallery.sightings.all()], OPERATOR)
    gallery.purge()
    copies = [write(camera, file.path.read_bytes(), 9000, f"card/{file.path.name}") for file in files]
    assert (receive(opened(), camera, *files, *copies).files, gallery.sightings.all()) == (0, [])


def test_a_photo_that_somebody_has_sent_and_a_smaller_copy_are_not_added_again(gallery, camera):
    send(gallery, photo(10))
    smaller = saved(draw(10).resize((360, 240)), quality=95)
    receive(gallery, camera, write(camera, photo(10), 0), write(camera, smaller, 5000))
    assert visit_sizes(gallery) == [1]


def with_time(text):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = text
    return saved(draw(10), exif=exif)


@pytest.mark.parametrize(
    ("data", "name", "seen_at"),
    [
        (with_time("2024:06:01 03:04:05"), "20250101_120000.jpg", "2024-06-01T03:04:05"),
        (photo(10), "Feeder_00_20250101120000.jpg", "2025-01-01T12:00:00"),
        (photo(10), "front-1718450000.123456-abc123-clean.jpg", "2025-03-05T22:00:07"),
        (photo(10), "2025-03-05 a.jpg", "2025-03-05T22:00:07"),
        (with_time("2099:01:01 00:00:09"), "IMG_0001.JPG", "2025-03-05T22:00:07"),
    ],
    ids=["photo", "name", "file", "only a day", "wrong clock"],
)
def test_a_frame_is_dated_by_itself_or_its_name_or_else_by_its_file(gallery, camera, data, name, seen_at):
    receive(gallery, camera, write(camera, data, 7, name))
    assert [one.seen_at for one in gallery.sightings.all()] == [seen_at]


def test_a_days_frames_are_undone_as_one_and_later_ones_make_a_new_line(gallery, camera):
    for file in frames(camera, 10, [0, 5000]):
        receive(gallery, camera, file)
    gallery.undo(gallery.history()[0].id)
    assert gallery.sightings.all() == []
    receive(gallery, camera, *frames(camera, 10, [9000]))
    assert [(entry.action, entry.undone) for entry in gallery.history()[:3:2]] == [
        ("delivery", False),
        ("delivery", True),
    ]


def test_a_camera_follows_its_colony_into_a_merge(gallery, camera):
    gallery.colonies.add("Dock", OPERATOR)
    gallery.colonies.merge(camera.colony_id, gallery.colonies.find("Dock"), OPERATOR)
    receive(gallery, camera, *frames(camera, 10, [0]))
    assert [one.colony for one in gallery.sightings.all()] == ["Dock"]


def test_a_folder_that_is_missing_or_shared_or_nabis_own_is_refused(gallery, camera, tmp_path, person):
    (camera.folder / "inside").mkdir()
    refusals = {tmp_path / "none": "not a folder", tmp_path: "data folder", camera.folder / "inside": "has that folder"}
    for folder, words in refusals.items():
        with pytest.raises(NabiError, match=words):
            gallery.cameras.add(folder, camera.colony_id, OPERATOR)
    with pytest.raises(NabiError, match="has that folder"):
        gallery.cameras.for_the_command(camera.folder, "Dock")
    with pytest.raises(NotAllowed):
        gallery.cameras.remove(camera.id, person("Cu", Role.CURATOR))
    assert gallery.cameras.add(camera.folder, camera.colony_id, OPERATOR) == camera
    assert [colony.name for colony in gallery.colonies.all()] == ["Park"]


def test_a_frozen_picture_and_an_absurd_clock_stop_no_other_file(gallery, camera):
    times = ["2024:06:01 03:04:05", "2024:06:01 03:04:35", "0001:01:01 00:00:00"]
    files = [write(camera, with_time(text), second) for second, text in enumerate(times)]
    received = receive(gallery, camera, *files, *frames(camera, 40, [5000]))
    assert (received.files, received.bad, visit_sizes(gallery)) == (4, [], [1, 1])


def test_a_passing_fault_costs_only_its_own_file_and_only_until_the_next_try(gallery, camera, monkeypatch):
    files, find = (
        [write(camera, saved(draw(10).resize((240, 160))), 0), *frames(camera, 40, [5000])],
        gallery.vision.find,
    )

    def fail_on_the_small_one(image):
        if image.width == 240:
            raise MemoryError
        return find(image)

    with monkeypatch.context() as meanwhile:
        meanwhile.setattr(gallery.vision, "find", fail_on_the_small_one)
        assert ([bad.name for bad in receive(gallery, camera, *files).bad], visit_sizes(gallery)) == (
            ["frame-0.jpg"],
            [1],
        )
    assert [gallery.receiving.ledger.is_new(file) for file in files] == [True, False]


def test_frames_of_a_camera_whose_clock_was_reset_are_undated_and_still_one_visit(gallery, camera):
    for second in (0, 30):
        receive(gallery, camera, write(camera, photo(10, shot=second), second, start=datetime(2000, 1, 1, 5)))
    assert ([one.seen_at for one in gallery.sightings.all()], visit_sizes(gallery)) == ([None, None], [2])


def test_a_cat_that_passes_in_a_few_seconds_is_seen(gallery, camera):
    scenes = [draw(*[10] * (3 <= at <= 6)) for at in range(10)]
    receive(
        gallery,
        camera,
        *(write(camera, saved(one, quality=95 - at), at, f"20250305_2200{at:02}.jpg") for at, one in enumerate(scenes)),
    )
    assert len(visit_sizes(gallery)) == 1


def test_a_tap_passes_over_replaced_frames_and_the_newer_ones_are_offered_as_that_cat(gallery, camera):
    receive(gallery, camera, *(write(camera, blurred(10, second), second) for second in range(0, 120, 30)))
    shown = [one.id for one in gallery.sightings.all()]
    receive(gallery, camera, *frames(camera, 10, [100]))
    gallery.labelling.name_new(shown, "Tom", OPERATOR)
    assert [one.cat for one in gallery.sightings.all()] == ["Tom"] * 3 + [None]
    assert gallery.inbox.page().groups[0].likeliest.cat.name == "Tom"


def test_a_replaced_frames_file_waits_for_a_backup_that_is_under_way(gallery, camera):
    receive(gallery, camera, *(write(camera, blurred(10, second), second) for second in range(0, 120, 30)))
    with FileLock(gallery.folder / "backup.lock"):
        receive(gallery, camera, *frames(camera, 10, [100]))
    before = len(list(photo_files(gallery.folder)))
    receive(gallery, camera, write(camera, photo(shot=1), 5000))
    assert (before, len(list(photo_files(gallery.folder)))) == (5, 4)


def test_the_command_finds_a_colony_by_its_former_name_and_its_folder_cannot_be_erased(gallery, tmp_path):
    (tmp_path / "Elm Street").mkdir()
    first = gallery.cameras.for_the_command(tmp_path / "Elm Street", "Dock")
    gallery.colonies.rename(first.colony_id, "Harbour", OPERATOR)
    assert gallery.cameras.for_the_command(first.folder, "Dock").id == first.id
    with pytest.raises(NabiError, match="remove the camera first"):
        gallery.erase("elm street")
