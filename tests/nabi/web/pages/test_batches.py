"""Where a photo's second cat goes on the answer page."""

import pytest

from gallery.recognition.intake.uploading import MOST_AT_ONCE
from tests.support.drawn import photo
from tests.support.galleries import send
from tests.support.handlers import answer

FULL = [str(number) for number in range(101, 100 + MOST_AT_ONCE)]


@pytest.mark.parametrize(
    ("batch", "after"),
    [
        ([], ["2"]),
        (["1"], ["2"]),
        (["7", "1-8", "9"], ["7", "1-8", "2", "9"]),
        (["2-8", "7", "1"], ["7", "1", "2-8"]),
        (["1-2", "7"], ["1-2", "7"]),
        (["1", *FULL], ["1", "2", *FULL]),
        (["", "nonsense"], ["2"]),
    ],
)
def test_a_second_cat_follows_its_photos_visit_in_a_batch_and_otherwise_stands_alone(site, gallery, batch, after):
    send(gallery, photo(1, 2))
    query = "sighting=1&box=0.6 0.1 0.9 0.9" + "".join(f"&batch={visit}" for visit in batch)
    assert answer(site, "other_cat", query).go == "#/answer?" + "&".join(f"visit={visit}" for visit in after)
