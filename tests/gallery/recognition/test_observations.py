import pytest

from gallery.catalogue.details import Details, EarTip
from gallery.recognition.observations import Coat, Ear, contradicting


@pytest.mark.parametrize("coat", [None, "fluffy", "white chin", "not black", "scarred", "턱이 흰색"])
def test_what_is_not_known_contradicts_nothing(coat):
    assert contradicting(Details(coat=coat)) == []


@pytest.mark.parametrize(
    ("recorded", "seen"), [(EarTip.LEFT, Ear.WHOLE), (EarTip.RIGHT, Ear.WHOLE), (EarTip.NONE, Ear.TIPPED)]
)
def test_an_ear_contradicts_only_the_opposite_record(recorded, seen):
    assert contradicting(Details(ear_tip=recorded)) == [seen]


@pytest.mark.parametrize(
    ("recorded", "fitting"),
    [
        ("Black", {"black"}),
        ("턱시도", {"black"}),
        ("White", {"white"}),
        ("치즈냥이", {"ginger", "tabby"}),
        ("black and orange", {"black", "ginger", "tabby", "calico"}),
    ],
)
def test_a_coat_is_read_in_both_languages(recorded, fitting):
    assert set(Coat) - set(contradicting(Details(coat=recorded))) == fitting
