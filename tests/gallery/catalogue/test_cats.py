from datetime import datetime

import pytest

from gallery.catalogue.cats import Show
from gallery.store.roles import OPERATOR
from reid_core.errors import NabiError
from tests.support.galleries import enrol


def test_filters_answer_what_caretakers_ask(gallery):
    today = datetime.now().isoformat()
    enrol(gallery, "Done", 1, neutered="yes", taken_at="2020-01-01", colony="Park")
    enrol(gallery, "Intact", 2, neutered="no", taken_at=today, colony="Park")
    enrol(gallery, "Maybe", 3, taken_at="2020-01-01")
    enrol(gallery, "Adopted", 4, status="adopted", taken_at="2020-01-01", colony="Park")
    found = {show: [cat.name for cat in gallery.cats.search(show=show).cats] for show in Show}
    assert found[Show.NOT_NEUTERED] == ["Intact", "Maybe"]
    assert found[Show.NOT_SEEN] == ["Done", "Maybe"]
    assert (found[Show.NEW], found[Show.GONE]) == (["Intact"], ["Adopted"])
    assert [(colony.cats, colony.neutered) for colony in gallery.colonies.all()] == [(2, 1)]


def test_colonies_are_renamed_and_merged_and_a_cat_moves(gallery):
    one, _ = enrol(gallery, "One", 1, colony="Park"), enrol(gallery, "Two", 2, colony="Dock")
    park, dock = map(gallery.colonies.find, ("park", "dock"))
    with pytest.raises(NabiError, match="merge the two"):
        gallery.colonies.rename(park, "DOCK", OPERATOR)
    gallery.colonies.merge(park, dock, OPERATOR)
    gallery.colonies.rename(dock, "Harbour", OPERATOR)
    gallery.curation.edit(one, {"colony": "Hill"}, OPERATOR)
    assert [(colony.name, colony.cats) for colony in gallery.colonies.all()] == [("Harbour", 1), ("Hill", 1)]


@pytest.mark.parametrize("name", ["나비", "🐈‍⬛", "../a/b", "<b>x</b>", "1", "'; DROP TABLE cats; --", "{name}", "%"])
def test_any_text_is_a_name_and_never_an_id(gallery, name):
    other = enrol(gallery, "First", 1)
    cat = gallery.cats.get(enrol(gallery, name, 2))
    assert (cat.name, cat.id != other) == (name, True)
    assert gallery.cats.search(name).cats == [cat]
