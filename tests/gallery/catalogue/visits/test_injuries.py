"""An injury stays on its cat until a curator closes it."""

import pytest

from gallery.catalogue.care.trapping_day import Section, trapping_day
from gallery.catalogue.details import Flag
from gallery.store.roles import OPERATOR
from tests.support.drawn import photo
from tests.support.galleries import enrol, find, send, visit_of
from tests.support.importing import run


@pytest.fixture
def ann(person):
    return person("Ann")


@pytest.fixture
def visit(gallery, ann):
    """Of a neutered cat that Ann has reported as hurt."""
    tom, sent = enrol(gallery, "Tom", 1, neutered="yes"), send(gallery, photo(1, shot=5), by=ann)
    gallery.conversations.tell(visit_of(gallery, sent).id, "limps", ann, Flag.INJURED)
    gallery.labelling.name(sent, tom, ann)
    return visit_of(gallery, sent).id


def is_hurt(gallery, name="Tom"):
    return bool(gallery.cats.get(find(gallery, name)).injuries)


def test_an_answer_may_leave_it_open_and_still_clears_the_queue(gallery, ann, visit):
    gallery.conversations.answer(visit, "I will bring a trap", OPERATOR, leaves_open=True)
    assert (is_hurt(gallery), gallery.visits.waiting(), gallery.visits.with_new_reply(ann.id)) == (True, [], [visit])
    closing = gallery.conversations.answer(visit, "", OPERATOR)
    assert not is_hurt(gallery)
    gallery.undo(closing.id)
    assert is_hurt(gallery)


def test_later_words_do_not_open_it_again_but_a_new_report_does(gallery, ann, visit):
    gallery.conversations.answer(visit, "Healed", OPERATOR)
    gallery.conversations.tell(visit, "Thank you", ann)
    assert not is_hurt(gallery)
    gallery.conversations.tell(visit, "", ann, Flag.INJURED)
    assert is_hurt(gallery)
    gallery.conversations.withdraw(visit, Flag.INJURED, ann)
    assert not is_hurt(gallery)


def test_it_follows_its_photo_to_another_cat(gallery, visit):
    gallery.labelling.name([one.id for one in gallery.visits.get(visit).sightings], enrol(gallery, "Bo", 2), OPERATOR)
    assert (is_hurt(gallery), is_hurt(gallery, "Bo")) == (False, True)


def test_a_hurt_cat_is_on_trapping_day_though_it_is_neutered(gallery, visit):
    sections = trapping_day(gallery.cats.search().cats, gallery.clock.now().date())
    assert [section for section, cats in sections.items() if cats] == [Section.INJURED]


def test_it_is_still_open_after_an_export_and_an_import(gallery, opened, visit, tmp_path):
    gallery.conversations.answer(visit, "I will bring a trap", OPERATOR, leaves_open=True)
    gallery.export(tmp_path / "out.zip")
    other = opened("other")
    run(other, tmp_path / "out.zip")
    assert (is_hurt(other), other.visits.waiting()) == (True, [])


def test_an_open_injury_with_no_cat_stays_at_the_end_of_the_queue(gallery, ann):
    hurt, asked = (visit_of(gallery, send(gallery, photo(coat), by=ann)).id for coat in (1, 2))
    gallery.conversations.tell(hurt, "limps", ann, Flag.INJURED)
    gallery.conversations.ask(asked, "", ann)
    gallery.conversations.answer(hurt, "Where was it?", OPERATOR, leaves_open=True)
    assert gallery.visits.waiting() == [asked, hurt]
    gallery.conversations.answer(hurt, "", OPERATOR)
    assert gallery.visits.waiting() == [asked]
