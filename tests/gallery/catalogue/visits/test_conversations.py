import pytest

from gallery.catalogue.details import Flag
from gallery.store.history.staleness import Stale
from gallery.store.roles import NotAllowed, Role
from tests.support.drawn import photo
from tests.support.galleries import on_a_page, send, visit_of


@pytest.fixture
def mina(person):
    return person("Mina")


@pytest.fixture
def curator(person):
    return person("Joon", Role.CURATOR)


@pytest.fixture
def visit(gallery, mina):
    return visit_of(gallery, send(gallery, *(photo(1, shot=shot) for shot in range(3)), by=mina)).id


def said(gallery, visit):
    return [(message.kind, message.text) for message in gallery.visits.get(visit).conversation.messages]


def test_a_visit_that_is_asked_about_and_flagged_waits_once_with_all_its_photos(gallery, visit, mina):
    gallery.conversations.ask(visit, "Who?", mina)
    gallery.conversations.tell(visit, "left paw", mina, Flag.INJURED)
    assert gallery.visits.waiting() == [visit]
    assert [(len(own.sightings), own.conversation.flags) for own in gallery.visits.sent_by(mina.id)] == [
        (3, ["injured"])
    ]


@pytest.mark.parametrize("flag", [None, Flag.INJURED, Flag.NURSING])
def test_new_words_after_an_answer_reopen_the_visit_and_erase_nothing(gallery, visit, mina, curator, flag):
    gallery.conversations.tell(visit, "limps", mina, Flag.INJURED)
    gallery.conversations.answer(visit, "Vet on Monday", curator)
    assert gallery.visits.waiting() == []
    gallery.conversations.tell(visit, "bleeding now", mina, flag)
    assert gallery.visits.waiting() == [visit]
    assert [text for _, text in said(gallery, visit)] == ["limps", "Vet on Monday", "bleeding now"]


def test_a_note_alone_or_a_withdrawn_flag_calls_no_curator(gallery, visit, mina):
    gallery.conversations.tell(visit, "ate well", mina)
    gallery.conversations.tell(visit, "", mina, Flag.PREGNANT)
    gallery.conversations.withdraw(visit, Flag.PREGNANT, mina)
    assert (gallery.visits.waiting(), gallery.visits.get(visit).conversation.flags) == ([], [])


def test_injuries_come_first(gallery, visit, mina):
    gallery.conversations.ask(visit, "", mina)
    hurt = visit_of(gallery, send(gallery, photo(2), by=mina)).id
    gallery.conversations.tell(hurt, "", mina, Flag.INJURED)
    assert gallery.visits.waiting() == [hurt, visit]


def test_a_curator_cannot_close_a_visit_over_words_that_they_have_not_seen(gallery, visit, mina, curator):
    gallery.conversations.ask(visit, "Who?", mina)
    stale = on_a_page(gallery, curator)
    gallery.conversations.tell(visit, "it is bleeding", mina)
    with pytest.raises(Stale) as asked:
        gallery.conversations.answer(visit, "", stale)
    assert asked.value.now["text"] == "it is bleeding"
    gallery.labelling.name_new([s.id for s in gallery.visits.get(visit).sightings], "Tom", stale)
    assert gallery.visits.waiting() == [visit]


def test_a_curators_naming_answers_a_question_but_not_an_injury(gallery, visit, mina, curator):
    hurt = send(gallery, photo(2), by=mina)
    for asked in (visit, visit_of(gallery, hurt).id):
        gallery.conversations.ask(asked, "Who?", mina)
    gallery.conversations.tell(visit_of(gallery, hurt).id, "", mina, Flag.INJURED)
    gallery.labelling.name_new([s.id for s in gallery.sightings.all()], "Tom", curator)
    assert gallery.visits.waiting() == [visit_of(gallery, hurt).id]


def test_only_its_sender_and_curators_speak_on_a_visit(gallery, visit, person):
    with pytest.raises(NotAllowed):
        gallery.conversations.ask(visit, "Who?", person("Other"))


def test_a_removed_visit_leaves_the_queue_and_comes_back_with_its_conversation(gallery, visit, mina):
    gallery.conversations.ask(visit, "Who?", mina)
    removed = gallery.labelling.remove([s.id for s in gallery.sightings.all()], mina)
    assert gallery.visits.waiting() == []
    gallery.undo(removed.id)
    assert (gallery.visits.waiting(), said(gallery, visit)) == ([visit], [("question", "Who?")])


def test_a_persons_own_list_begins_with_an_injury_that_waits(gallery, person):
    jun = person("Jun")
    hurt, newer = (visit_of(gallery, send(gallery, photo(coat), by=jun)).id for coat in (10, 20))
    gallery.conversations.tell(hurt, "", jun, Flag.INJURED)
    assert [visit.id for visit in gallery.visits.sent_by(jun.id)] == [hurt, newer]
