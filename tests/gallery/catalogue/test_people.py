import pytest

from gallery.store.roles import OPERATOR, Role
from reid_core.errors import NabiError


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
    gallery.people.revoke(admin.id, admin)
    assert gallery.people.invited_by(gallery.people.invite("Mina", None, OPERATOR)).role == Role.VOLUNTEER


def test_a_second_person_of_one_name_does_not_get_the_firsts_sign_in(gallery, person):
    with pytest.raises(NabiError, match="already called"):
        gallery.people.invite_newcomer("mina", Role.VOLUNTEER, person("Mina", Role.ADMIN))
