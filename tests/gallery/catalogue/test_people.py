import pytest

from gallery.store.consent import Consent, Unconfirmed
from gallery.store.roles import OPERATOR, NotAllowed, Role
from reid_core.errors import NabiError
from tests.support.drawn import photo
from tests.support.galleries import send


def test_a_link_serves_three_browsers_and_only_hashes_are_stored(gallery, opened):
    link = gallery.people.invite("Mina", None, OPERATOR)
    tokens = [gallery.people.sign_in(link) for _ in range(3)]
    with pytest.raises(NabiError, match="used up"):
        gallery.people.sign_in(link)
    assert {opened().people.signed_in(token, "browser").name for token in tokens} == {"Mina"}
    stored = b"".join(path.read_bytes() for path in gallery.folder.glob("record.*"))
    assert not any(token.encode() in stored for token in [link, *tokens])


def test_a_link_expires_and_is_no_other_kind_of_token(gallery):
    link = gallery.people.invite("Mina", None, OPERATOR)
    assert [gallery.people.signed_in(link, kind) for kind in ("browser", "api")] == [None, None]
    gallery.record.run("UPDATE tokens SET expires_at = '2020-01-01'")
    assert gallery.people.invited_by(link) is None


def test_each_start_offers_an_admin_link_until_one_is_used(gallery):
    gallery.people.first_admin_link()
    gallery.people.sign_in(gallery.people.first_admin_link())
    assert gallery.people.first_admin_link() is None


def test_a_new_secret_lets_a_locked_out_admin_back_in(gallery):
    people, old, new = gallery.people, "a" * 16, "b" * 16
    people.sign_in(people.first_admin_link(old))
    assert people.first_admin_link(old) is None
    assert people.invited_by(people.first_admin_link(new)).role == Role.ADMIN
    assert people.invited_by(old) is None
    with pytest.raises(NabiError, match="16 characters"):
        people.first_admin_link("short")


def test_the_last_admin_cannot_be_removed(gallery, person):
    admin = person("Mina", Role.ADMIN)
    with pytest.raises(NabiError, match="last admin"):
        gallery.people.revoke(admin.id, admin)
    with pytest.raises(NabiError, match="last admin"):
        gallery.people.invite("mina", Role.CURATOR, admin)
    person("Joon", Role.ADMIN)
    gallery.people.revoke(admin.id, admin.agreeing(Consent.OWN_ACCESS))
    assert gallery.people.invited_by(gallery.people.invite("Mina", None, OPERATOR)).role == Role.VOLUNTEER


def test_a_second_person_of_one_name_does_not_get_the_firsts_sign_in(gallery, person):
    with pytest.raises(NabiError, match="already called"):
        gallery.people.invite_newcomer("mina", Role.VOLUNTEER, person("Mina", Role.ADMIN))


def test_a_newcomer_with_a_revoked_persons_name_inherits_nothing(gallery, person):
    first = person("Mina")
    ids = send(gallery, photo(1), by=first)
    gallery.people.revoke(first.id, OPERATOR)
    second = person("Mina")
    assert gallery.visits.sent_by(second.id) == []
    with pytest.raises(NotAllowed):
        gallery.labelling.remove(ids, second)


def test_an_admin_is_asked_before_giving_up_the_role_or_ending_a_working_token(gallery, person):
    admin, _, camera = person("Mina", Role.ADMIN), person("Joon", Role.ADMIN), person("Camera")
    token = gallery.people.issue_api_token(camera.id, admin)
    with pytest.raises(Unconfirmed, match="stop being an admin"):
        gallery.people.set_role(admin.id, Role.CURATOR, admin)
    with pytest.raises(Unconfirmed, match="ends the one"):
        gallery.people.issue_api_token(camera.id, admin)
    assert (gallery.people.get(admin.id).role, gallery.people.signed_in(token, "api")) == (Role.ADMIN, camera)


def test_a_new_link_ends_the_old_one_but_signs_nobody_out(gallery):
    old = gallery.people.invite("Mina", None, OPERATOR)
    browser = gallery.people.sign_in(old)
    gallery.people.new_link(gallery.people.invited_by(old).id, OPERATOR)
    assert (gallery.people.invited_by(old), gallery.people.signed_in(browser, "browser").name) == (None, "Mina")
