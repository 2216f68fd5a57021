"""The group link's page, where a stranger asks to join and waits for the answer."""

from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Form, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from gallery.catalogue.people import TokenKind, new_token
from nabi.web.cookies import browser_token, cookie_header
from nabi.web.guard import door_page, texts_of
from nabi.web.routes import AFTER_TOKEN, gallery_of, site_of
from reid_core.errors import NabiError

router = APIRouter()


@router.get("/join/group/{link:path}")
def door(request: Request, link: str) -> Response:
    site = site_of(request)
    # The request is read before the sign-in, so that an approval between the two cannot cost the browser its token.
    asked = site.gallery.joining.request_of(browser_token(site, request))
    if site.gallery.people.signed_in(browser_token(site, request), TokenKind.BROWSER):
        return RedirectResponse("/", HTTPStatus.SEE_OTHER)
    if asked:
        return HTMLResponse(door_page(site, request, asked))
    site.gallery.joining.require_open(_without_trailer(link))
    return _form(request, HTTPStatus.OK)


@router.post("/join/group/{link:path}")
def ask_to_join(request: Request, link: str, name: Annotated[str, Form()] = "") -> Response:
    link = _without_trailer(link)
    if not request.state.person:
        try:
            gallery_of(request).joining.ask(link, name, browser_token(site_of(request), request))
        except NabiError as error:
            return _form(request, HTTPStatus.BAD_REQUEST, name, error)
    return RedirectResponse(f"/join/group/{link}", HTTPStatus.SEE_OTHER)


def _form(request: Request, status: HTTPStatus, name: str = "", error: NabiError | None = None) -> Response:
    """The browser gets its token with the form, so both taps of a double tap carry the same one."""
    page = texts_of(request).render("asking", name=name, error=error)
    return HTMLResponse(page, status, {"set-cookie": cookie_header(site_of(request), request, new_token())})


def _without_trailer(link: str) -> str:
    """A link in a message picks up what follows it."""
    return AFTER_TOKEN.sub("", link)
