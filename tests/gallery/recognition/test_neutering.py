from dataclasses import replace

import pytest

from gallery.recognition.neutering import neutering_of
from tests.support.drawn import photo
from tests.support.galleries import ask, enrol


@pytest.mark.parametrize(
    ("records", "chances", "expected"),
    [
        (("yes", "yes"), (0.5, 0.48), "all"),
        (("no", "no"), (0.5, 0.48), "none"),
        (("yes", "no"), (0.5, 0.48), "differs"),
        (("yes", "no"), (0.98, 0.01), "all"),
        (("yes", ""), (0.5, 0.48), "not_known"),
        (("yes", "yes"), (0.5, 0.2), "not_known"),
    ],
)
def test_cats_agree_only_if_no_likely_cat_is_new_or_unrecorded(gallery, records, chances, expected):
    enrol(gallery, "Tom", 10, neutered=records[0])
    enrol(gallery, "Bo", 20, neutered=records[1])
    answer = ask(gallery, photo(10, shot=9))
    candidates = [replace(one, probability=chance) for one, chance in zip(answer.candidates, chances, strict=True)]
    assert neutering_of(replace(answer, candidates=candidates, new_probability=1 - sum(chances))) == expected
