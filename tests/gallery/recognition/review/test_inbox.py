"""Working through the unnamed visits."""

from gallery.catalogue.details import Flag
from gallery.store.roles import OPERATOR
from tests.support.drawn import photo
from tests.support.galleries import enrol, find, send, visit_of


def offered(gallery, name):
    return [offer.visit.ids for offer in gallery.inbox.offers(find(gallery, name))]


def grouped(page):
    return [sorted([group.lead.ids, *(offer.visit.ids for offer in group.others)]) for group in page.groups]


def test_skipping_reaches_every_visit_once(gallery, monkeypatch):
    monkeypatch.setattr("gallery.recognition.review.inbox.VISITS_A_PAGE", 2)
    visits = [send(gallery, photo(coat)) for coat in range(10, 60, 10)]
    skipped = []
    for _ in range(4):
        page = gallery.inbox.page(skipped=skipped)
        skipped += [one for group in page.groups for one in group.ids]
    assert (sorted([one] for one in skipped), page.groups, page.skipped) == (visits, [], 5)


def test_an_injury_comes_first_then_a_known_cat_then_the_largest_visit(gallery):
    enrol(gallery, "Tom", 10)
    small = send(gallery, photo(30))
    large = send(gallery, photo(50), photo(50, shot=1))
    known = send(gallery, photo(10, shot=5))
    hurt = send(gallery, photo(70))
    gallery.conversations.tell(visit_of(gallery, hurt).id, "", OPERATOR, Flag.INJURED)
    groups = gallery.inbox.page().groups
    assert [group.ids for group in groups] == [hurt, known, large, small]
    assert [bool(group.likeliest) for group in groups] == [False, True, False, False]


def test_a_colony_shows_only_its_own_visits(gallery):
    park, nowhere = send(gallery, photo(10), colony="Park"), send(gallery, photo(20))
    assert [group.ids for group in gallery.inbox.page(gallery.colonies.find("Park")).groups] == [park]
    assert [group.ids for group in gallery.inbox.page(0).groups] == [nowhere]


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
    gallery.labelling.name_new([kept], "Tom", OPERATOR, declined=[stray])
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


def test_visits_are_grouped_by_their_likeliest_cat_and_a_strangers_as_one_new_cat(gallery):
    enrol(gallery, "Tom", 10)
    strangers, toms = ([send(gallery, photo(coat, shot=shot)) for shot in (2, 3, 4)] for coat in (40, 10))
    passer_by = send(gallery, photo(70))
    page = gallery.inbox.page()
    assert grouped(page) == [toms, strangers, [passer_by]]
    assert [group.likeliest and group.likeliest.cat.name for group in page.groups] == ["Tom", None, None]
    gallery.labelling.name_new(strangers[0], "Bo", OPERATOR)
    assert {group.likeliest.cat.name for group in gallery.inbox.page().groups[:2]} == {"Tom", "Bo"}


def test_one_cats_visits_get_onto_one_page_however_many_wait(gallery, monkeypatch):
    monkeypatch.setattr("gallery.recognition.review.inbox.VISITS_A_PAGE", 3)
    enrol(gallery, "Tom", 10)
    visits = [send(gallery, photo(coat, shot=shot)) for shot in (2, 3, 4) for coat in (40, 70, 10)]
    gallery.guesses.renew()
    assert grouped(gallery.inbox.page()) == [visits[2::3]]


def test_a_visit_with_a_question_or_of_another_colony_or_that_was_declined_stands_alone(gallery):
    tom = enrol(gallery, "Tom", 10)
    asked, declined, *plain = (send(gallery, photo(10, shot=shot), colony="Park") for shot in (2, 3, 4, 5))
    elsewhere = send(gallery, photo(10, shot=6), colony="Dock")
    gallery.conversations.ask(visit_of(gallery, asked).id, "Not Tom: no tail", OPERATOR)
    gallery.labelling.name([], tom, OPERATOR, declined)
    assert sorted(grouped(gallery.inbox.page())) == [[asked], [declined], plain, [elsewhere]]


def test_two_cats_in_one_photo_are_never_one_group(gallery):
    (left,) = send(gallery, photo(10, 10))
    gallery.uploading.add_second_cat(left, gallery.sightings.get([left])[0].found[1], OPERATOR)
    assert len(gallery.inbox.page().groups) == 2
    enrol(gallery, "Tom", 10)
    assert len(gallery.inbox.page().groups) == 2
