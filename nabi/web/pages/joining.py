"""The admin's side of the group link: its poster, and the answers to those who ask."""

from gallery.store.roles import Permission
from nabi.web.handlers import Call, Reply, action, page
from nabi.web.pages.people import group_link
from reid_core.errors import NabiError


@page(Permission.MANAGE_PEOPLE)
def poster(call: Call) -> Reply:
    link = group_link(call)
    if link is None:
        raise NabiError("There is no group link; make one on the People page.")
    return call.screen("poster", link=link)


@action(Permission.MANAGE_PEOPLE)
def new_group_link(call: Call) -> Reply:
    call.gallery.joining.new_link(call.person)
    return call.notice("group_link_made")


@action(Permission.MANAGE_PEOPLE)
def close_group_link(call: Call) -> Reply:
    call.gallery.joining.close_link(call.person)
    return call.notice("group_link_closed")


@action(Permission.MANAGE_PEOPLE)
def approve(call: Call, request: int, name: str) -> Reply:
    call.gallery.joining.approve(request, name, call.person)
    return call.notice("approved", name=name)


@action(Permission.MANAGE_PEOPLE)
def decline(call: Call, request: list[int]) -> Reply:
    call.gallery.joining.decline(request, call.person)
    return call.notice("declined")
