"""The one guard in front of everything, Gradio's own routes included. What it does not list, it refuses."""

import json
import re
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gallery.catalogue.people import TokenKind
from gallery.store.roles import NotAllowed, Permission, Person
from nabi.web.cookies import cookie_header
from nabi.web.site import Site
from nabi.web.texts import Texts
from reid_core.decoding import MAX_BYTES
from reid_core.errors import NabiError

MEGABYTE = 2**20
WRAPPING = 2**16  # a form's own bytes, around its file
ONE_ARCHIVE = 8192 * MEGABYTE
CALL = r"POST /gradio_api/run/\w+"
# Each request that may pass: the permission that it needs (None for anyone), and the largest body.
RULES: list[tuple[str, Permission | None, int]] = [
    (r"GET /(healthz|manifest\.json|nabi/[\w.-]+)", None, 0),
    (r"(GET|POST) /join/[^/]*", None, MEGABYTE),
    (r"GET /(|config|theme\.css|gradio_api/info|(assets|static|svelte)/[\w./-]+)", Permission.IDENTIFY, 0),
    (r"GET /(picture/\d{1,12}/\w+|cats\.csv)", Permission.IDENTIFY, 0),
    (r"POST /sign-out", Permission.IDENTIFY, MEGABYTE),
    (CALL, Permission.IDENTIFY, 8 * MEGABYTE),  # each handler then checks its own role
    (r"POST /gradio_api/upload", Permission.IDENTIFY, MAX_BYTES),
    (r"POST /api/identify", Permission.IDENTIFY, 2 * MAX_BYTES),
    (r"GET /export\.zip", Permission.MANAGE_DATA, 0),
]
# Gradio needs inline scripts and eval. Nothing may be loaded from, or sent to, another host.
POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; form-action 'self'; base-uri 'self'"


def texts_of(request: Request) -> Texts:
    return Texts.for_browser(request.headers.get("accept-language", ""))


def origin_of(request: Request) -> str:
    """The address that the browser used, also behind a proxy."""
    scheme = request.headers.get("x-forwarded-proto", request.url.scheme).split(",")[0]
    return f"{scheme}://{request.headers.get('x-forwarded-host', request.url.netloc).split(',')[0]}"


def refusal(request: Request, error: NabiError, status: int) -> Response:
    return JSONResponse({"error": texts_of(request).error(error)}, status)


class Guard:
    def __init__(self, app: ASGIApp, site: Site) -> None:
        self.app, self.site = app, site

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self.app(scope, receive, send)
            return
        if scope["type"] != "http":
            await send({"type": "websocket.close"})
            return
        request = Request(scope, receive)
        line = f"{request.method} {scope['path']}"
        request.state.person = person = await run_in_threadpool(self._person, request)
        answer: ASGIApp = self._refusal(request, line, person) or self.app
        if answer is self.app and re.fullmatch(CALL, line):
            receive = _replaying(body := await request.body(), receive)
            if not _is_one_text(body):  # Gradio would fetch a URL that came dressed as a file
                answer = refusal(request, NabiError("That is not a call that Nabi knows."), 400)
        framable = self.site.host.framed or person is None

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["content-security-policy"] = POLICY + ("" if framable else "; frame-ancestors 'self'")
                headers.update({"x-content-type-options": "nosniff", "referrer-policy": "same-origin"})
                lasting = line.startswith("GET /assets/") and message["status"] == 200  # named by their content
                headers.setdefault("cache-control", "private, max-age=31536000" if lasting else "private, no-cache")
                if line == "GET /" and person:
                    headers.append("set-cookie", cookie_header(self.site, request, request.cookies[self.site.cookie]))
            await send(message)

        await answer(scope, receive, send_with_headers)

    def _person(self, request: Request) -> Person | None:
        people = self.site.gallery.people
        if request.url.path.startswith("/api/"):
            return people.signed_in(
                request.headers.get("authorization", "").removeprefix("Bearer ").strip(), TokenKind.API
            )
        return people.signed_in(request.cookies.get(self.site.cookie, ""), TokenKind.BROWSER)

    def _refusal(self, request: Request, line: str, person: Person | None) -> Response | None:
        rule = next((rule for rule in RULES if re.fullmatch(rule[0], line) and "/../" not in line), None)
        if person is None and (rule is None or rule[1]):
            if line == "GET /":
                return HTMLResponse(texts_of(request).render("door", site=self.site, invited=None, spent=False), 401)
            return refusal(request, NabiError("Sign in first, with your link or token."), 401)
        if rule is None:
            return refusal(request, NabiError("That is not a call that Nabi knows."), 404)
        _, permission, limit = rule
        if permission and person and not person.may(permission):
            return refusal(request, NotAllowed(), 403)
        if request.method == "GET":
            return None
        if not self._from_our_page(request):
            return refusal(request, NabiError("That request came from another site."), 403)
        if line.endswith("/upload") and person and person.may(Permission.MANAGE_DATA):
            limit = ONE_ARCHIVE
        if "transfer-encoding" in request.headers:
            return refusal(request, NabiError("The request must state its length."), 411)
        if int(request.headers.get("content-length", 0)) > limit + WRAPPING:
            return refusal(request, NabiError("The file is larger than {limit} MB.", limit=limit // MEGABYTE), 413)
        return None

    def _from_our_page(self, request: Request) -> bool:
        if site := request.headers.get("sec-fetch-site"):
            return site == "same-origin"
        ours = {urlsplit(address).netloc for address in (origin_of(request), self.site.host.url) if address}
        return "origin" not in request.headers or urlsplit(request.headers["origin"]).netloc in ours


def _is_one_text(body: bytes) -> bool:
    try:
        call = json.loads(body)
        return list(call) == ["data"] and [type(value) for value in call["data"]] == [str]
    except (ValueError, TypeError, RecursionError):
        return False


def _replaying(body: bytes, receive: Receive) -> Receive:
    unsent = [body]

    async def replay() -> Message:
        return {"type": "http.request", "body": unsent.pop()} if unsent else await receive()

    return replay
