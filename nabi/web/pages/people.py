"""People: invitations, roles and tokens, and the group link with those who ask to join by it."""

from dataclasses import dataclass

import segno

from gallery.store.roles import Permission, Role
from nabi.reach import Reach
from nabi.web.handlers import Call, Reply, action, page
from nabi.web.pages import checklist
from reid_core.errors import NabiError

QR_PIXELS_A_SQUARE = 5


@dataclass(frozen=True)
class Link:
    address: str
    reach: Reach

    @property
    def qr_code(self) -> str:
        return segno.make(self.address).svg_data_uri(scale=QR_PIXELS_A_SQUARE, light="white")


def _link(call: Call, token: str) -> Link:
    return Link(call.host.link(token, call.origin), call.host.reach(call.origin))


def group_link(call: Call) -> Link | None:
    token = call.gallery.joining.link(call.person)
    return _link(call, f"group/{token}") if token else None


def _link_screen(call: Call, name: str, token: str) -> Reply:
    link = _link(call, token)
    return call.screen("admin/secret", name=name, secret=link.address, code=link.qr_code, reach=link.reach)


@page(Permission.MANAGE_PEOPLE)
def people(call: Call) -> Reply:
    reach = call.host.reach(call.origin)
    return call.screen(
        "admin/people",
        members=call.gallery.people.all(),
        requests=call.gallery.joining.waiting(call.person),
        link=group_link(call),
        reach=reach,
        checklist=checklist.open_checklist(call.gallery, call.person, reach),
    )


@page(Permission.MANAGE_PEOPLE)
def address(call: Call) -> Reply:
    return call.screen(
        "admin/address", link=Link(call.host.address_in_links(call.origin), call.host.reach(call.origin))
    )


@action(Permission.MANAGE_PEOPLE)
def dismiss_checklist(call: Call) -> Reply:
    checklist.dismiss(call.gallery)
    return Reply()


@action(Permission.MANAGE_PEOPLE)
def invite(call: Call, name: str, role: Role) -> Reply:
    return _link_screen(call, name, call.gallery.people.invite_newcomer(name, role, call.person))


@action(Permission.MANAGE_PEOPLE)
def new_link(call: Call, member: int) -> Reply:
    name = call.gallery.people.get(member).name
    return _link_screen(call, name, call.gallery.people.new_link(member, call.person))


@action(Permission.IDENTIFY)
def second_device(call: Call) -> Reply:
    return _link_screen(call, call.person.name, call.gallery.people.own_link(call.person))


@action(Permission.MANAGE_PEOPLE)
def api_token(call: Call, member: int) -> Reply:
    token = call.gallery.people.issue_api_token(member, call.person)
    name = call.gallery.people.get(member).name
    return call.screen("admin/secret", name=name, secret=token, code=None)


@action(Permission.MANAGE_PEOPLE)
def set_role(call: Call, member: int, role: Role) -> Reply:
    call.gallery.people.set_role(member, role, call.person)
    return call.notice("Saved.")


@action(Permission.MANAGE_PEOPLE)
def revoke(call: Call, member: int) -> Reply:
    call.gallery.people.revoke(member, call.person)
    return call.notice("Revoked.")


@page(Permission.MANAGE_PEOPLE)
def poster(call: Call) -> Reply:
    link = group_link(call)
    if link is None:
        raise NabiError("There is no group link; make one on the People page.")
    return call.screen("admin/poster", link=link)


@action(Permission.MANAGE_PEOPLE)
def new_group_link(call: Call) -> Reply:
    call.gallery.joining.new_link(call.person)
    return call.notice("The new group link is ready.")


@action(Permission.MANAGE_PEOPLE)
def close_group_link(call: Call) -> Reply:
    call.gallery.joining.close_link(call.person)
    return call.notice("The group link is closed.")


@action(Permission.MANAGE_PEOPLE)
def approve(call: Call, request: int, name: str) -> Reply:
    call.gallery.joining.approve(request, name, call.person)
    return call.notice("{name} is now a volunteer.", name=name)


@action(Permission.MANAGE_PEOPLE)
def decline(call: Call, request: list[int]) -> Reply:
    call.gallery.joining.decline(request, call.person)
    return call.notice("Declined.")
