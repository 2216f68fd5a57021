from datetime import datetime

import pytest

from gallery.catalogue.dates import day_comes_first, parse_moment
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
    assert parse_moment(text) == datetime(2024, 5, 13, 16, 14)


@pytest.mark.parametrize("text", ["01/02/2024", "24-05-13", "May 2024", "7", "soon", "2024-02-31"])
def test_a_date_is_never_guessed(text):
    with pytest.raises(NabiError, match="YYYY-MM-DD"):
        parse_moment(text)


def test_other_dates_in_the_column_settle_day_and_month():
    assert parse_moment("01/02/2024", day_comes_first(["01/02/2024", "13/02/2024"])) == datetime(2024, 2, 1)
    assert parse_moment("01/02/2024", day_comes_first(["02/13/2024"])) == datetime(2024, 1, 2)
