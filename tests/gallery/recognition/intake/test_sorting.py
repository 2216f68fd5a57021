"""Unnamed photos become visits."""

import csv
import io
import zipfile
from functools import partial

import pytest
from PIL import ExifTags, Image

from gallery.importing.sources import Item, Source, open_source
from gallery.store.consent import Consent
from gallery.store.roles import OPERATOR, NotAllowed
from nabi.web.http import api
from tests.support.drawn import draw, photo, saved
from tests.support.galleries import contents, send, sent

# Two visits of one cat, with another cat in between.
FRAMES = [(10, "08:00:05"), (10, "08:00:20"), (40, "08:01:00"), (40, "08:01:10"), (10, "19:30:00"), (10, "19:30:40")]
VISITS = [[1, 2], [3, 4], [5, 6]]


def frames(day="2024-05-01", **cells):
    return [
        Item(f"{shot}.jpg", {"taken_at": f"{day} {time}", **cells}, partial(photo, coat, shot=shot))
        for shot, (coat, time) in enumerate(FRAMES)
    ]


def visits(gallery):
    by_visit = {}
    for sighting in gallery.sightings.all():
        by_visit.setdefault(sighting.visit_id, []).append(sighting.id)
    return list(by_visit.values())


def test_an_import_sorts_its_unnamed_photos_and_an_export_shows_the_visits(gallery, opened, tmp_path):
    gallery.import_from(Source(frames()))
    assert visits(gallery) == VISITS
    gallery.export(tmp_path / "out.zip")
    table = zipfile.ZipFile(tmp_path / "out.zip").read("sightings.csv").decode("utf-8-sig")
    labels = [row["visit"] for row in csv.DictReader(io.StringIO(table))]
    assert labels[0::2] == labels[1::2]
    assert len(set(labels) - {""}) == 3


def test_photos_that_were_apart_stay_apart_through_an_export(gallery, opened, tmp_path):
    for shot in range(2):
        send(gallery, photo(10, shot=shot))
    gallery.export(tmp_path / "out.zip")
    with open_source(tmp_path / "out.zip") as source:
        (other := opened("other")).import_from(source)
    assert visits(other) == [[1], [2]]


@pytest.mark.parametrize("day", ["1970-01-02", "2000-01-01", "2099-05-01"])
def test_a_wrong_clock_in_a_table_sorts_the_photos_and_dates_none(gallery, day):
    gallery.import_from(Source(frames(day)))
    assert visits(gallery) == VISITS
    assert {sighting.seen_at for sighting in gallery.sightings.all()} == {None}


def test_a_camera_whose_clock_was_reset_still_tells_its_visits_apart(gallery):
    items = []
    for shot, (coat, time) in enumerate(FRAMES):
        exif = Image.Exif()
        exif[ExifTags.Base.DateTimeOriginal] = f"2000:01:03 {time}"
        items.append(Item(f"{shot}.jpg", {}, partial(saved, draw(coat, shot=shot), exif=exif, quality=95)))
    gallery.import_from(Source(items))
    assert visits(gallery) == VISITS
    assert {sighting.seen_at for sighting in gallery.sightings.all()} == {None}


def test_colonies_and_empty_frames_stay_out_of_a_visit(gallery):
    first, second, *_ = frames()
    empty = Item("empty.jpg", first.cells, photo)
    elsewhere = Item("dock.jpg", {**first.cells, "colony": "Dock"}, partial(photo, 10, shot=9))
    gallery.import_from(Source([first, empty, elsewhere, second]))
    assert visits(gallery) == [[1, 4], [2], [3]]


def test_an_import_that_goes_on_sorts_the_new_photos_with_the_earlier(gallery):
    gallery.import_from(Source(frames()[:3]))
    gallery.import_from(Source(frames()))
    assert visits(gallery) == VISITS


def test_one_undo_takes_back_an_import_with_its_sorting(gallery):
    before = contents(gallery)
    report = gallery.import_from(Source(frames()))
    gallery.undo(report.change_id, OPERATOR.agreeing(Consent.WIDE_UNDO))
    assert contents(gallery) == before


def test_a_persons_word_outweighs_the_sorting(gallery):
    gallery.import_from(Source(frames()))
    gallery.circumstances.take_apart([1, 2], OPERATOR)
    gallery.import_from(Source(frames(visit="evening")[2:]))
    gallery.import_from(Source(frames()))
    gallery.sorting.sort_all(OPERATOR)
    assert visits(gallery) == [[1], [2], [3, 4, 5, 6]]


def test_a_curator_can_sort_what_came_one_by_one_but_no_two_peoples_photos_are_joined(gallery, person):
    jun = person("Jun")
    for shot, sender in enumerate((jun, jun, person("Min"))):
        send(gallery, photo(10, shot=shot), by=sender)
    with pytest.raises(NotAllowed):
        gallery.sorting.sort_all(jun)
    change = gallery.sorting.sort_all(OPERATOR)
    assert visits(gallery) == [[1, 2], [3]]
    gallery.undo(change.id)
    assert visits(gallery) == [[1], [2], [3]]


def test_a_camera_that_sends_one_frame_at_a_time_makes_visits(gallery, person):
    feeder = person("Feeder")
    for shot, coat in enumerate((10, 10, 10)):
        answer = api.answer_for(gallery, sent(photo(coat, shot=shot)), feeder, "", keep=True)
        assert answer["sightings"] == [shot + 1]
    assert visits(gallery) == [[1, 2, 3]]
