import pytest

from gallery.importing.sources import Item, Source
from gallery.store.roles import OPERATOR, NotAllowed, Role
from reid_core.images.box import WHOLE
from tests.support.drawn import photo
from tests.support.galleries import contents, populate, send


def test_volunteers_change_and_undo_only_what_is_theirs(gallery, person):
    mina, joon, cats = person("Mina"), person("Joon"), populate(gallery, 2)
    ids = send(gallery, photo(10, shot=5), by=mina)
    change = gallery.labelling.name(ids, cats[0], mina)
    for attempt in (
        lambda: gallery.labelling.name(ids, cats[1], joon),
        lambda: gallery.labelling.remove(ids, joon),
        lambda: gallery.uploading.rebox(ids[0], WHOLE, joon),
        lambda: gallery.undo(change.id, joon),
    ):
        with pytest.raises(NotAllowed):
            attempt()
    gallery.undo(change.id, mina)
    assert gallery.sightings.get(ids)[0].cat is None


def rows(cat):
    return Source([Item("a.jpg", {"cat": cat}, lambda: photo(7))])


CURATORS_WORK = {
    "edit a cat": lambda gallery, by: gallery.curation.edit(1, {"notes": "shy"}, by),
    "choose a cover": lambda gallery, by: gallery.curation.set_cover(2, by),
    "merge cats": lambda gallery, by: gallery.curation.merge(1, 2, by),
    "tell cats apart": lambda gallery, by: gallery.curation.tell_apart(1, 2, by),
    "delete a cat": lambda gallery, by: gallery.curation.delete(1, by),
    "add a colony": lambda gallery, by: gallery.colonies.add("Hill", by),
    "rename a colony": lambda gallery, by: gallery.colonies.rename(1, "Hill", by),
    "merge colonies": lambda gallery, by: gallery.colonies.merge(1, 2, by),
    "answer": lambda gallery, by: gallery.conversations.answer(1, "Thanks", by),
    "vouch": lambda gallery, by: gallery.labelling.vouch([1], by),
    "add unnamed photos": lambda gallery, by: gallery.import_from(rows(""), by),
    "read the whole history": lambda gallery, by: gallery.history(by),
}
ADMINS_WORK = {
    "import": lambda gallery, by: gallery.import_from(rows("Tom"), by),
    "export": lambda gallery, by: gallery.export(gallery.folder.with_name("out.zip"), by),
    "back up": lambda gallery, by: gallery.back_up(gallery.folder.with_name("safe"), by),
    "restore": lambda gallery, by: gallery.restore_beside(gallery.folder.with_name("safe"), by),
    "check": lambda gallery, by: gallery.check(by),
    "purge": lambda gallery, by: gallery.purge(by),
    "change settings": lambda gallery, by: gallery.change_settings(by, retrain_after=5),
    "put a model live": lambda gallery, by: gallery.models.activate(1, by),
    "invite": lambda gallery, by: gallery.people.invite("Joon", None, by),
    "issue a token": lambda gallery, by: gallery.people.issue_api_token(1, by),
    "change a role": lambda gallery, by: gallery.people.set_role(1, Role.ADMIN, by),
    "revoke": lambda gallery, by: gallery.people.revoke(1, by),
}


@pytest.mark.parametrize(
    ("work", "too_low", "enough"),
    [(CURATORS_WORK[name], Role.VOLUNTEER, Role.CURATOR) for name in CURATORS_WORK]
    + [(ADMINS_WORK[name], Role.CURATOR, Role.ADMIN) for name in ADMINS_WORK],
    ids=[*CURATORS_WORK, *ADMINS_WORK],
)
def test_a_role_is_checked_from_python_too(gallery, person, work, too_low, enough):
    populate(gallery, 2, 2)
    for name in ("Park", "Dock"):
        gallery.colonies.add(name, OPERATOR)
    gallery.back_up(gallery.folder.with_name("safe"))
    refused, allowed = person("Low", too_low), person("High", enough)
    before = contents(gallery), gallery.history()
    with pytest.raises(NotAllowed):
        work(gallery, refused)
    assert (contents(gallery), gallery.history()) == before
    work(gallery, allowed)
