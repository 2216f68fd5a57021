"""The one guard in front of everything, Gradio's own routes included. It refuses what access.py does not list."""

import json
import re
from http import HTTPStatus
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gallery.catalogue.joining import JoinRequest
from gallery.catalogue.people import TokenKind
from gallery.gallery import Gallery
from gallery.store.roles import NotAllowed, Person
from nabi.locales import browser_language
from nabi.texts import Texts
from nabi.web.handlers import HANDLERS
from nabi.web.http.access import ANYONE, BENCH, BENCH_EVENT, HANDLER_CALL, MEGABYTE, UPLOAD, rule_for
from nabi.web.http.cookies import browser_token, cookie_header
from nabi.web.http.page_files import DIGEST_DIGITS
from nabi.web.rendering import render
from nabi.web.site import Site
from reid_core.errors import NabiError

HOME_PAGE = "GET /"
FORM_OVERHEAD_BYTES = 2**16  # a form's own bytes, around its file
YEAR_SECONDS = 365 * 24 * 60 * 60
# These addresses change with their content, so a browser may keep them.
NAMED_BY_CONTENT = re.compile(rf"({BENCH})?/(assets/|theme\.css\?v=)|/nabi/[0-9a-f]{{{DIGEST_DIGITS}}}/")
# Gradio needs inline scripts and eval. Nothing may be loaded from, or sent to, another host.
POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; form-action 'self'; base-uri 'self'"


def site_of(request: Request) -> Site:
    return request.app.state.site


def gallery_of(request: Request) -> Gallery:
    return site_of(request).gallery


def texts_of(request: Request) -> Texts:
    return Texts(browser_language(request.headers.get("accept-language", "")))


def origin_of(request: Request) -> str:
    """The address that the browser used. A chain of proxies lists several, and the browser's comes first."""
    scheme = request.headers.get("x-forwarded-proto", request.url.scheme).split(",")[0]
    host = request.headers.get("x-forwarded-host", request.url.netloc).split(",")[0]
    return f"{scheme}://{host}"


def refusal(request: Request, error: NabiError, status: HTTPStatus) -> Response:
    """A page for a browser that has opened the address, and JSON for a script."""
    texts = texts_of(request)
    if _wants_page(request):
        return HTMLResponse(render(texts, "door/door", problem=texts.say(error)), status)
    return JSONResponse({"error": texts.say(error)}, status)


def door_page(site: Site, request: Request, asked: JoinRequest | None) -> str:
    """What a browser sees that is not signed in. One that has asked to join learns where its request stands."""
    if asked and not asked.declined:
        return render(texts_of(request), "door/asked", asked=asked)
    return render(texts_of(request), "door/door", site=site, invited=None, spent=False, declined=asked is not None)


def _wants_page(request: Request) -> bool:
    return request.headers.get("accept", "").startswith("text/html") and not request.url.path.startswith("/api/")


class Guard:
    def __init__(self, app: ASGIApp, site: Site) -> None:
        self.app = app
        self.site = site
        self.host = site.host
        self.people = site.gallery.people

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self.app(scope, receive, send)
            return
        if scope["type"] != "http":
            await send({"type": "websocket.close"})
            return
        request = Request(scope, receive)
        # Read before the sign-in, so that an approval between the two cannot leave the browser at the ordinary door.
        asked = await run_in_threadpool(self._join_request, request) if _line(request) == HOME_PAGE else None
        request.state.asked = asked
        person = await run_in_threadpool(self._person, request)
        request.state.person = person
        refused = self._refusal(request, person)
        rule = rule_for(_line(request))
        if refused is None and rule in (HANDLER_CALL, BENCH_EVENT):
            body = await request.body()
            receive = _replaying(body, receive)
            # Gradio would read the file, or fetch the URL, in a value that looks like a file.
            is_plain = _is_one_text(body) if rule is HANDLER_CALL else _names_no_file(body)
            if not is_plain:
                refused = unknown_address(request, HTTPStatus.BAD_REQUEST)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                self._add_headers(message, request, person)
            await send(message)

        respond: ASGIApp = refused or self.app
        await respond(scope, receive, send_with_headers)

    def _join_request(self, request: Request) -> JoinRequest | None:
        return self.site.gallery.joining.request_of(browser_token(self.site, request))

    def _person(self, request: Request) -> Person | None:
        if request.url.path.startswith("/api/"):
            token = request.headers.get("authorization", "").removeprefix("Bearer ").strip()
            return self.people.signed_in(token, TokenKind.API)
        person = self.people.signed_in(browser_token(self.site, request), TokenKind.BROWSER)
        # A page that was drawn for one person sends nothing as the next who signs in to that browser.
        owner = request.headers.get("x-nabi-owner")
        return None if person and owner and owner != self.site.owner_name(person) else person

    def _refusal(self, request: Request, person: Person | None) -> Response | None:
        """None for a request that may pass."""
        rule = rule_for(_line(request))
        if rule is None or (rule is HANDLER_CALL and _line(request).rpartition("/")[2] not in HANDLERS):
            # Someone who is not signed in does not learn which routes exist.
            return unknown_address(request, HTTPStatus.NOT_FOUND) if person else self._ask_to_sign_in(request)
        if rule.permission is not ANYONE:
            if person is None:
                return self._ask_to_sign_in(request)
            if not person.may(rule.permission):
                return refusal(request, NotAllowed(), HTTPStatus.FORBIDDEN)
        if request.method == "GET":
            return None
        if rule is UPLOAD and person:
            return self._refusal_of_write(request, self.site.uploads.largest_bytes(person))
        return self._refusal_of_write(request, rule.largest_body_bytes)

    def _ask_to_sign_in(self, request: Request) -> Response:
        if _line(request) == HOME_PAGE or _wants_page(request):
            return HTMLResponse(door_page(self.site, request, request.state.asked), HTTPStatus.UNAUTHORIZED)
        return refusal(request, NabiError("Sign in first, with your link or token."), HTTPStatus.UNAUTHORIZED)

    def _refusal_of_write(self, request: Request, largest_body_bytes: int) -> Response | None:
        if not self._from_our_page(request):
            return refusal(request, NabiError("That request came from another site."), HTTPStatus.FORBIDDEN)
        if "transfer-encoding" in request.headers:
            return refusal(request, NabiError("The request must state its length."), HTTPStatus.LENGTH_REQUIRED)
        if int(request.headers.get("content-length", 0)) > largest_body_bytes + FORM_OVERHEAD_BYTES:
            error = NabiError("The file is larger than {limit} MB.", limit=largest_body_bytes // MEGABYTE)
            return refusal(request, error, HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        return None

    def _from_our_page(self, request: Request) -> bool:
        if fetch_site := request.headers.get("sec-fetch-site"):
            return fetch_site == "same-origin"
        if "origin" not in request.headers:
            return True  # a program, not a browser that another site could steer
        ours = {
            urlsplit(address).netloc for address in (origin_of(request), self.host.url, self.host.shared) if address
        }
        return urlsplit(request.headers["origin"]).netloc in ours

    def _add_headers(self, response_start: Message, request: Request, person: Person | None) -> None:
        headers = MutableHeaders(scope=response_start)
        may_be_framed = self.host.framed or person is None
        headers["content-security-policy"] = POLICY if may_be_framed else f"{POLICY}; frame-ancestors 'self'"
        headers["x-content-type-options"] = "nosniff"
        headers["referrer-policy"] = "same-origin"
        if (
            NAMED_BY_CONTENT.match(f"{request.scope['path']}?{request.url.query}")
            and response_start["status"] == HTTPStatus.OK
        ):
            headers.setdefault("cache-control", f"private, max-age={YEAR_SECONDS}")
        else:
            headers.setdefault("cache-control", "private, no-cache")
        if _line(request) == "GET /nabi/service-worker.js":
            headers["service-worker-allowed"] = "/"
        if person and _line(request) == HOME_PAGE:
            token = request.cookies[self.site.cookie_name]
            headers.append("set-cookie", cookie_header(self.site, request, token))


def _line(request: Request) -> str:
    """The method and the path that the router will see, as in "GET /healthz"."""
    return f"{request.method} {request.scope['path']}"


def unknown_address(request: Request, status: HTTPStatus) -> Response:
    if _wants_page(request):
        return refusal(request, NabiError("Nabi has no page at that address."), status)
    return refusal(request, NabiError("That is not a call that Nabi knows."), status)


def _is_one_text(body: bytes) -> bool:
    """Whether the body is {"data": ["some text"]}, and nothing more."""
    try:
        call = json.loads(body)
        return list(call) == ["data"] and [type(value) for value in call["data"]] == [str]
    except (ValueError, TypeError, RecursionError):
        return False


def _names_no_file(body: bytes) -> bool:
    """Whether the event's values are free of objects with a "path", which is how Gradio knows a file."""
    try:
        return not _has_path(json.loads(body)["data"])
    except (ValueError, TypeError, KeyError, RecursionError):
        return False


def _has_path(value: object) -> bool:
    if isinstance(value, dict):
        return "path" in value or _has_path(list(value.values()))
    return isinstance(value, list) and any(_has_path(item) for item in value)


def _replaying(body: bytes, receive: Receive) -> Receive:
    """Lets the app read a body that the guard has read already."""
    unsent = [body]

    async def replay() -> Message:
        if unsent:
            return {"type": "http.request", "body": unsent.pop()}
        return await receive()

    return replay
