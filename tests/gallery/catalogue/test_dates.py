import random
import uuid
from datetime import datetime

import pytest

from gallery.catalogue.dates import AmbiguousDate, date_in_name, day_comes_first, parse_moment
from reid_core.errors import NabiError


@pytest.mark.parametrize(
    "text",
    [
        "2024-05-13T16:14:00+09:00",
        "2024/5/13 16:14",
        "2024. 5. 13. 오후 4:14",
        "2024년 5월 13일 (월) 오후 4:14:00",
        "2024:05:13 16:14:00",
        "13.05.2024 16:14",
        "5/13/2024 4:14 PM",
        "13 May 2024 16:14",
        "45425.676388889",
    ],
)
def test_a_date_reads_the_same_however_it_is_spelled(text):
    assert parse_moment(text).replace(tzinfo=None) == datetime(2024, 5, 13, 16, 14)


@pytest.mark.parametrize("text", ["01/02/2024", "24-05-13", "May 2024", "7", "soon", "2024-02-31"])
def test_a_date_is_never_guessed(text):
    with pytest.raises(NabiError, match="YYYY-MM-DD"):
        parse_moment(text)


def test_other_dates_in_the_column_settle_day_and_month():
    assert parse_moment("01/02/2024", day_comes_first(["01/02/2024", "13/02/2024"])) == datetime(2024, 2, 1)
    assert parse_moment("01/02/2024", day_comes_first(["02/13/2024"])) == datetime(2024, 1, 2)


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("2024년 3월 5일 오후 3시 20분", "2024-03-05 15:20:00"),
        ("2024년3월5일 화요일 15시 20분 11초", "2024-03-05 15:20:11"),
        ("24년 3월 5일 저녁 7시 반쯤", "2024-03-05 19:30:00"),
        ("2024년 3월 5일 오전 12시", "2024-03-05 00:00:00"),
        ("2024.03.05. 오후 12:05", "2024-03-05 12:05:00"),
        ("2024-03-05 3:20:11 오후", "2024-03-05 15:20:11"),
        ("2024/03/05 3:20:11 p.m. GMT+9", "2024-03-05 15:20:11"),
        ("2024-03-05 15.20", "2024-03-05 15:20:00"),
        ("2024-03-05T15:20:11.123Z", "2024-03-05 15:20:11"),
        ("２０２４－０３－０５", "2024-03-05 00:00:00"),
        ("20240305", "2024-03-05 00:00:00"),
        ("202403051520", "2024-03-05 15:20:00"),
        ("20240305_152011", "2024-03-05 15:20:11"),
        ("Tue, 05 Mar 2024 15:20:11 GMT", "2024-03-05 15:20:11"),
        ("05-Mar-24", "2024-03-05 00:00:00"),
    ],
)
def test_korean_compact_and_wide_dates_are_read(text, moment):
    assert str(parse_moment(text).replace(tzinfo=None)) == moment


@pytest.mark.parametrize(
    "text", ["240305", "240305 1520", "240305152011", "24.03.05", "24 3 5", "Tue 05/03/2024", "０５/０３/２０２４"]
)
def test_a_date_with_two_readings_is_refused_as_such(text):
    with pytest.raises(AmbiguousDate, match=text):
        parse_moment(text)


@pytest.mark.parametrize("text", ["2023-05", "2024-13-05", "3월 5일", "2024년 3월", "05032024", "1709651234567"])
def test_part_of_a_date_is_refused_as_such(text):
    with pytest.raises(NabiError, match="not a whole date"):
        parse_moment(text)


@pytest.mark.parametrize("rest", ["25:00", "오전 15시", "밤 12시", "3시 70분", "~ 2024-03-07", "after lunch"])
def test_a_time_that_cannot_be_read_is_refused_as_such(rest):
    with pytest.raises(NabiError, match="The time in"):
        parse_moment(f"2024-03-05 {rest}")


@pytest.mark.parametrize(
    "name",
    [
        "KakaoTalk_20240305_152011345_01.jpg",
        "KakaoTalk_Photo_2024-03-05-15-20-11 001.jpeg",
        "2019-01-01/IMG_20240305_152011.jpg",
        "IMG20240305152011.jpg",
        "20240305_152011(0).heic",
        "Screenshot 2024-03-05 at 3.20.11\u202fPM.png",
        "Screenshot_20240305-152011_Gallery.jpg",
        "스크린샷 2024-03-05 오후 3.20.11.png",
        "WhatsApp Image 2024-03-05 at 15.20.11 (1).jpeg",
        "photo_2024-03-05_15-20-11.jpg",
        "photo_12_2024-03-05_15-20-11.jpg",
        "signal-2024-03-05-152011.jpg",
    ],
)
def test_a_file_name_gives_its_clock_time(name):
    assert date_in_name(name) == datetime(2024, 3, 5, 15, 20, 11)


@pytest.mark.parametrize(
    "name", ["IMG-20240305-WA0001.jpg", "치즈 2024년 3월 5일.jpg", "20240305_0012.jpg", "Tom 2024.3.5.png"]
)
def test_a_file_name_with_only_a_day_gives_midnight(name):
    assert date_in_name(name) == datetime(2024, 3, 5)


@pytest.mark.parametrize(
    "name",
    [
        "PXL_20240305_150714567.MP.jpg",
        "20240305_150714000_iOS.heic",
        "FB_IMG_1709651234567.jpg",
        "1709651234567-1.jpg",
    ],
)
def test_a_file_name_in_utc_gives_a_time_with_its_zone(name):
    assert date_in_name(name).isoformat() == "2024-03-05T15:07:14+00:00"


@pytest.mark.parametrize(
    "name",
    [
        "IMG_2024.jpg",
        "DSC20101.jpg",
        "2024-03-05/IMG_0001.jpg",
        "2024-03-05\\IMG_0001.jpg",
        "IMG_20991231_101010.jpg",
        "IMG_20240231_101010.jpg",
        "20240305987654.jpg",
        "05-03-2024.jpg",
        "20240305-1520-4011-8000-123456789012.jpg",
        "20170305_1415926535897932_384626433_n.jpg",
        "ab20240305cd.jpg",
        "",
    ],
)
def test_a_counter_an_id_or_a_folder_gives_no_date(name):
    assert date_in_name(name) is None


def test_random_names_give_no_date():
    chance = random.Random(0)
    names = [chance.randbytes(chance.choice([6, 8, 12, 16, 20, 32])).hex() for _ in range(100_000)]
    names += [str(uuid.UUID(bytes=chance.randbytes(16))) for _ in range(10_000)]
    assert [name for name in names if date_in_name(f"{name}.jpg")] == []
