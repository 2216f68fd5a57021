from datetime import datetime

import pytest

from gallery.catalogue.care.report import Figure
from gallery.catalogue.cats import Show
from gallery.store.roles import OPERATOR
from reid_core.errors import NabiError
from reid_core.findings import NO_COLONY
from tests.support.drawn import photo
from tests.support.galleries import enrol, send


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
    report = gallery.census.report(gallery.census.period(), [1, NO_COLONY])
    shown = (Figure.PRESENT, Figure.NEUTERED, Figure.NOT_KNOWN)
    assert [[own.count(figure) for figure in shown] for own in report.by_colony.values()] == [[2, 1, 0], [1, 0, 1]]


def test_colonies_are_renamed_and_merged_and_a_cat_moves(gallery):
    one, _ = enrol(gallery, "One", 1, colony="Park"), enrol(gallery, "Two", 2, colony="Dock")
    park, dock = map(gallery.colonies.find, ("park", "dock"))
    with pytest.raises(NabiError, match="merge the two"):
        gallery.colonies.rename(park, "DOCK", OPERATOR)
    gallery.colonies.merge(park, dock, OPERATOR)
    gallery.colonies.rename(dock, "Harbour", OPERATOR)
    gallery.colonies.add("Hill", OPERATOR)
    gallery.curation.edit(one, {"colony_id": str(gallery.colonies.find("Hill"))}, OPERATOR)
    assert [cat.colony for cat in gallery.cats.search().cats] == ["Hill", "Harbour"]
    assert [colony.name for colony in gallery.colonies.all()] == ["Harbour", "Hill"]


@pytest.mark.parametrize("name", ["나비", "🐈‍⬛", "../a/b", "<b>x</b>", "1", "'; DROP TABLE cats; --", "{name}", "%"])
def test_any_text_is_a_name_and_never_an_id(gallery, name):
    other = enrol(gallery, "First", 1)
    cat = gallery.cats.get(enrol(gallery, name, 2))
    assert (cat.name, cat.id != other) == (name, True)
    assert gallery.cats.search(name).cats == [cat]


@pytest.mark.parametrize("text", ["Écaille", "écaille", "ECAILLE", "white chin", "흰 턱", "Müs"])
def test_search_ignores_case_and_accents_and_reads_the_notes(gallery, text):
    enrol(gallery, "Müsli", 1, coat="Écaille", notes="White chin\n흰 턱")
    enrol(gallery, "Other", 2, notes="흰 털")
    assert [cat.name for cat in gallery.cats.search(text).cats] == ["Müsli"]


def test_a_cat_from_an_old_album_is_not_new_when_it_is_seen_again(gallery):
    gallery.labelling.name(send(gallery, photo(1, shot=5)), enrol(gallery, "Old", 1), OPERATOR)
    gallery.labelling.name_new(send(gallery, photo(2)), "Kitten", OPERATOR)
    assert [cat.name for cat in gallery.cats.search(show=Show.NEW).cats] == ["Kitten"]


@pytest.mark.parametrize("typed", ["410123456789012", "410 123 456 789 012", "4101-2345", "789.012"])
def test_a_microchip_is_found_however_it_is_spaced(gallery, typed):
    enrol(gallery, "Tom", 1, microchip="410 1234 5678 9012")
    enrol(gallery, "Bo", 2)
    assert [cat.name for cat in gallery.cats.search(typed).cats] == ["Tom"]
    assert gallery.cats.search("-").cats == []
