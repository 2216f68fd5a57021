"""Needs attention, and the notifications that bring it to a phone."""

from gallery.notifications import Destination
from gallery.store.roles import Permission
from nabi.web.handlers import Call, Reply, action, page
from nabi.web.pages.paging import has_next_page, one_page
from nabi.web.pushing import require_push_service

NEEDS_A_PAGE = 60


@page(Permission.IDENTIFY)
def attention(call: Call, colony: list[int], page: int = 0) -> Reply:
    needs = call.gallery.attention.needs(colony or None)
    return call.screen(
        "colonies/attention",
        needs=one_page(needs, page, NEEDS_A_PAGE),
        probable=call.gallery.guesses.last_probably_seen(),
        colony=colony,
        page=page,
        more=has_next_page(len(needs), page, NEEDS_A_PAGE),
    )


@action(Permission.IDENTIFY)
def turn_notifications_on(call: Call, endpoint: str, public_key: str, secret: str) -> Reply:
    destination = Destination(endpoint, public_key, secret, call.texts.language, call.origin)
    require_push_service(destination)
    call.gallery.notifications.turn_on(call.browser_token, destination, call.person)
    return Reply()


@action(Permission.IDENTIFY)
def turn_notifications_off(call: Call) -> Reply:
    call.gallery.notifications.turn_off(call.browser_token)
    return Reply()
