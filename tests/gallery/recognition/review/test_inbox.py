"""Working through the unnamed visits."""

from gallery.catalogue.details import Flag
from gallery.store.roles import OPERATOR
from tests.support.drawn import photo
from tests.support.galleries import enrol, find, send, visit_of


def offered(gallery, name):
    return [offer.group.ids for offer in gallery.inbox.offers(find(gallery, name))]


def test_every_visit_is_on_just_one_page(gallery, monkeypatch):
    monkeypatch.setattr("gallery.recognition.review.inbox.GROUPS_A_PAGE", 2)
    visits = [send(gallery, photo(coat)) for coat in range(10, 60, 10)]
    pages = [gallery.inbox.page(number) for number in range(3)]
    assert sorted(group.ids for page in pages for group in page.groups) == visits
    assert gallery.inbox.page(99) == pages[-1]


def test_an_injury_comes_first_then_a_known_cat_then_the_largest_visit(gallery):
    enrol(gallery, "Tom", 10)
    small = send(gallery, photo(30))
    large = send(gallery, photo(50), photo(50, shot=1))
    known = send(gallery, photo(10, shot=5))
    hurt = send(gallery, photo(70))
    gallery.conversations.tell(visit_of(gallery, hurt).id, "", OPERATOR, Flag.INJURED)
    groups = gallery.inbox.page().groups
    assert [group.ids for group in groups] == [hurt, known, large, small]
    assert [bool(group.answer.likeliest) for group in groups] == [False, True, False, False]


def test_a_colony_shows_only_its_own_visits(gallery):
    park, nowhere = send(gallery, photo(10), colony="Park"), send(gallery, photo(20))
    assert [group.ids for group in gallery.inbox.page(0, gallery.colonies.find("Park")).groups] == [park]
    assert [group.ids for group in gallery.inbox.page(0, 0).groups] == [nowhere]


def test_after_a_naming_the_cats_other_visits_are_offered_until_they_are_declined(gallery):
    first, second, third = (send(gallery, photo(10, shot=shot)) for shot in range(3))
    send(gallery, photo(40))
    gallery.labelling.name_new(first, "Tom", OPERATOR)
    assert sorted(offered(gallery, "Tom")) == [second, third]
    assert all(offer.proposed for offer in gallery.inbox.offers(find(gallery, "Tom")))
    change = gallery.labelling.name(second, find(gallery, "Tom"), OPERATOR, declined=third)
    assert offered(gallery, "Tom") == []
    gallery.undo(change.id)
    assert sorted(offered(gallery, "Tom")) == [second, third]


def test_an_unticked_stray_stays_in_the_inbox_and_is_not_offered_back(gallery):
    kept, stray = send(gallery, photo(10), photo(10, shot=1))
    gallery.labelling.name_new([kept], "Tom", OPERATOR)
    assert offered(gallery, "Tom") == []
    assert [group.ids for group in gallery.inbox.page().groups] == [[stray]]


def test_frames_with_no_cat_are_set_aside_unless_their_visit_has_one_or_a_question(gallery):
    alone = send(gallery, photo(shot=1))
    with_cat = send(gallery, photo(10), photo(shot=2))
    asked = send(gallery, photo(shot=3))
    gallery.conversations.ask(visit_of(gallery, asked).id, "Under the car?", OPERATOR)
    page = gallery.inbox.page()
    assert ([group.ids for group in page.groups], page.empty_frames) == ([asked, with_cat], 1)
    assert gallery.inbox.empty_frames() == alone


def test_sifting_removes_empty_frames_in_one_change_and_spares_one_that_was_named_meanwhile(gallery):
    empty, named, missed = (send(gallery, photo(shot=shot))[0] for shot in range(3))
    gallery.labelling.name_new([named], "Shadow", OPERATOR)
    change = gallery.labelling.sift([empty, named], [missed], OPERATOR)
    assert [sighting.id for sighting in gallery.sightings.all()] == [named, missed]
    assert [group.ids for group in gallery.inbox.page().groups] == [[missed]]
    gallery.undo(change.id)
    assert gallery.inbox.empty_frames() == [empty, missed]


def test_the_first_visit_comes_with_the_others_that_are_probably_its_likeliest_cat(gallery):
    enrol(gallery, "Tom", 10)
    toms = [send(gallery, photo(10, shot=shot)) for shot in (2, 3, 4)]
    send(gallery, photo(40))
    page = gallery.inbox.page()
    assert sorted([page.groups[0].ids, *(offer.group.ids for offer in page.offers)]) == toms


def test_a_visit_with_a_question_or_of_another_colony_or_that_was_skipped_does_not_go_along(gallery):
    enrol(gallery, "Tom", 10)
    first, asked, skipped, plain = (send(gallery, photo(10, shot=shot), colony="Park") for shot in (2, 3, 4, 5))
    elsewhere = send(gallery, photo(10, shot=6), colony="Dock")
    for ids in (first, asked):
        gallery.conversations.ask(visit_of(gallery, ids).id, "Not Tom: no tail", OPERATOR)
    assert [offer.group.ids for offer in gallery.inbox.page(skipped=skipped).offers] == [plain]
    later = gallery.inbox.page(skipped=first + asked + elsewhere)
    assert sorted([later.current.ids, *(offer.group.ids for offer in later.offers)]) == [skipped, plain]
