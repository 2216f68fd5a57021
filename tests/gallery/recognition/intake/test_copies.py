from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image
from skimage import data

from benchmarks.speed.timing import new_photo
from gallery.maintenance.purging import purge
from gallery.recognition.intake.copies import Copies
from gallery.store.files import sha256, write_whole
from gallery.store.photos import PhotoStore, encode
from gallery.store.record import Record
from gallery.store.roles import OPERATOR
from reid_core.images.copies import likeness
from reid_core.images.decoding import decode
from tests.support.drawn import draw, photo

CAT = Image.fromarray(data.chelsea()).resize((1280, 852), Image.Resampling.BICUBIC)
NOON = "2024-03-05T12:00:00"


def opened_copies(folder):
    return Copies(Record(folder), PhotoStore(folder))


@pytest.fixture
def copies(tmp_path):
    return opened_copies(tmp_path)


def store(copies, image, taken_at=None):
    jpeg = encode(image)
    sha = sha256(jpeg)
    write_whole(copies.photos.path(sha), jpeg, sync=False)
    columns = {"width": image.width, "height": image.height, "taken_at": taken_at, "likeness": likeness(image)}
    copies.record.insert("photos", sha=sha, upload_sha=sha, boxes="", **columns)
    return sha


def sent(image, side=None, quality=70):
    """As a chat app passes it on."""
    smaller = image.copy()
    smaller.thumbnail((side, side) if side else image.size)
    return decode(encode(smaller, quality)).full()


def frame(seed, grain=3, quality=85):
    """One of a fixed camera's pictures of a cat that keeps still."""
    noise = np.random.default_rng(seed).normal(0, grain, (CAT.height, CAT.width, 1))
    return sent(Image.fromarray((np.asarray(CAT) + noise).clip(0, 255).astype(np.uint8)), quality=quality)


@pytest.mark.parametrize("taken_at", [None, NOON])
@pytest.mark.parametrize("side", [640, 1080, None])
@pytest.mark.parametrize("quality", [60, 80, 90])
def test_a_chat_apps_copy_is_already_known(copies, taken_at, side, quality):
    sha = store(copies, frame(0), taken_at)
    assert copies.find(sent(frame(0), side, quality), None) == sha


def test_a_smaller_copy_of_a_drawn_photo_is_already_known(copies):
    shas = [store(copies, draw(coat)) for coat in range(10)]
    assert [copies.find(sent(draw(coat), 360), None) for coat in range(10)] == shas


def test_an_original_is_known_by_its_smaller_copy(copies):
    sha = store(copies, sent(CAT, 800))
    assert copies.find(CAT, NOON) == sha


@pytest.mark.parametrize("taken_at", [None, NOON])
def test_an_original_is_known_where_its_export_was_imported(copies, taken_at):
    sha = store(copies, decode(encode(frame(0))).full())
    assert copies.find(frame(0), taken_at) == sha


def test_two_capture_times_are_two_photos(copies):
    sha = store(copies, CAT, NOON)
    assert (copies.find(CAT, NOON), copies.find(CAT, "2024-03-05T12:00:01")) == (sha, None)


@pytest.mark.parametrize("taken_at", [None, NOON])
@pytest.mark.parametrize(("grain", "quality"), [(2, 75), (2, 90), (4, 60), (4, 95)])
def test_the_next_frame_of_a_still_scene_is_another_photo(copies, taken_at, grain, quality):
    store(copies, frame(0, grain, quality), taken_at)
    assert copies.find(frame(1, grain, quality), taken_at) is None


@pytest.mark.parametrize("quality", [60, 80])
def test_two_frames_of_one_second_stay_two_photos_after_a_browser_has_shrunk_them(copies, quality):
    store(copies, sent(frame(0), 800, quality), NOON)
    assert copies.find(sent(frame(1), 800, quality), NOON) is None


def test_a_smaller_frame_in_which_one_spot_moved_is_another_photo(copies):
    store(copies, CAT)
    moved = CAT.copy()
    moved.paste(CAT.crop((460, 290, 520, 350)), (466, 290))
    assert copies.find(sent(moved, 800), None) is None


def test_no_two_generated_photos_are_copies(copies):
    files = [photo(coat, shot=shot) for coat in range(8) for shot in range(8)] + [photo(1, 2), photo(2, 1)]
    for file in files + [new_photo(640) for _ in range(8)]:
        assert copies.find(decode(file).full(), None) is None
        store(copies, decode(file).full())


def test_additions_and_purges_by_another_process_are_followed(copies, tmp_path):
    other = opened_copies(tmp_path)
    assert copies.find(CAT, None) is None
    first = store(other, CAT)
    assert copies.find(CAT, None) == first
    purge(other.record, other.photos, OPERATOR)
    second = store(other, draw(1))
    assert (copies.find(CAT, None), copies.find(draw(1), None)) == (None, second)


def test_a_photo_whose_file_is_lost_has_no_copy(copies):
    sha = store(copies, CAT)
    assert copies.find(CAT, None) == sha
    copies.photos.path(sha).unlink()
    assert copies.find(CAT, None) is None


def test_threads_that_store_at_once_each_find_their_own(copies):
    def store_and_find(coat):
        return store(copies, draw(coat)) == copies.find(draw(coat), None)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(store_and_find, range(24)))


@pytest.mark.slow
def test_no_real_feeder_frame_is_a_copy_of_another(copies, photos):
    for path in sorted(photos.glob("street/happy-c*/*")):
        image = decode(path.read_bytes()).full()
        assert copies.find(image, None) is None, path
        sha = store(copies, image)
        assert copies.find(sent(image, 600), None) == sha, path
