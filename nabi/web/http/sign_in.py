"""Signing in by a personal link, asking to join by the group's link, and signing out."""

import re
from http import HTTPStatus
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Form, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from gallery.catalogue.people import TokenKind, new_token
from nabi.web.http.cookies import browser_token, cookie_header
from nabi.web.http.guard import door_page, gallery_of, origin_of, site_of, texts_of
from nabi.web.rendering import render
from reid_core.errors import NabiError

SENTENCE_MARKS = "/.,;:!?)]>'\" "
AFTER_TOKEN = re.compile(r"[^A-Za-z0-9_-].*")

router = APIRouter()


@router.get("/join/group/{link:path}")
def door(request: Request, link: str) -> Response:
    site = site_of(request)
    # The request is read before the sign-in, so that an approval between the two cannot cost the browser its token.
    asked = site.gallery.joining.request_of(browser_token(site, request))
    if site.gallery.people.signed_in(browser_token(site, request), TokenKind.BROWSER):
        return _redirect("/")
    if asked:
        return HTMLResponse(door_page(site, request, asked))
    site.gallery.joining.require_open(_group_token(link))
    return _form(request, HTTPStatus.OK)


@router.post("/join/group/{link:path}")
def ask_to_join(request: Request, link: str, name: Annotated[str, Form()] = "") -> Response:
    link = _group_token(link)
    if not request.state.person:
        try:
            gallery_of(request).joining.ask(link, name, browser_token(site_of(request), request))
        except NabiError as error:
            return _form(request, HTTPStatus.BAD_REQUEST, name, error)
    return _redirect(f"/join/group/{link}")


def _form(request: Request, status: HTTPStatus, name: str = "", error: NabiError | None = None) -> Response:
    """The browser gets its token with the form, so both taps of a double tap carry the same one."""
    page = render(texts_of(request), "door/asking", name=name, error=error, way_out=_way_out(request))
    return HTMLResponse(page, status, {"set-cookie": cookie_header(site_of(request), request, new_token())})


def _way_out(request: Request) -> str | None:
    """The link that opens this page in the usual browser, for one that opened inside KakaoTalk."""
    if "KAKAOTALK" not in request.headers.get("user-agent", ""):
        return None
    here = origin_of(request) + quote(request.scope["path"])
    return f"kakaotalk://web/openExternal?url={quote(here, safe='')}"


def _group_token(link: str) -> str:
    """A link in a message picks up what follows it."""
    return AFTER_TOKEN.sub("", link)


# These come after the group link's routes, since a personal link's takes all of /join/.
@router.get("/join/")
def pasted_link(link: str = "") -> Response:
    """Takes a whole link, or only its token, from a browser that was not the one to open it."""
    token = link.strip().rsplit("/join/")[-1]
    if not token:
        token = "-"  # any wrong token will do; an empty one would redirect back here for ever
    return _redirect("/join/" + quote(token, safe=""))


def _without_trailer(request: Request, text: str) -> str:
    """A link in a message picks up what follows it: a slash, a full stop, a bracket, or a Korean particle."""
    # The text as it is comes first, because the admin's own secret may hold any of these.
    readings = (text, text.rstrip(SENTENCE_MARKS), AFTER_TOKEN.sub("", text))
    return next((token for token in readings if gallery_of(request).people.invited_by(token)), text)


@router.get("/join/{token:path}")
def invitation(request: Request, token: str) -> Response:
    """A page with a button, so that a chat app's preview does not spend the link."""
    invited = gallery_of(request).people.invited_by(_without_trailer(request, token))
    if invited is None and request.state.person:
        return _redirect("/")
    page = render(
        texts_of(request),
        "door/door",
        site=site_of(request),
        invited=invited,
        spent=invited is None,
        way_out=_way_out(request),
    )
    return HTMLResponse(page, HTTPStatus.OK if invited else HTTPStatus.FORBIDDEN)


@router.post("/join/{token:path}")
def join(request: Request, token: str) -> Response:
    people = gallery_of(request).people
    token = _without_trailer(request, token)
    invited = people.invited_by(token)
    if invited is None:
        return invitation(request, token)
    response = _redirect("/")
    if invited != request.state.person:  # a browser that is signed in already does not spend the link
        response.headers["set-cookie"] = cookie_header(site_of(request), request, people.sign_in(token))
        people.sign_out(browser_token(site_of(request), request))  # and with that, the last person's notifications
    return response


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    token = request.cookies[site_of(request).cookie_name]
    gallery_of(request).people.sign_out(token)
    return _redirect("/")


def _redirect(path: str) -> Response:
    return RedirectResponse(path, HTTPStatus.SEE_OTHER)
