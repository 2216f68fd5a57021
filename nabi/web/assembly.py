"""Puts the web app together."""

import mimetypes
import os
import re
from collections.abc import Callable
from dataclasses import asdict
from hashlib import sha256
from http import HTTPStatus
from pathlib import Path
from typing import Any, cast

import gradio as gr
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartParser
from starlette.responses import Response
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from gallery.store.error_messages import explain
from nabi.web import pages  # noqa: F401  (importing the pages registers their handlers)
from nabi.web.bench.mounting import mount_bench
from nabi.web.forms import wrong_field
from nabi.web.handlers import HANDLERS, Call, Handler
from nabi.web.http import api, downloads, report_workbook, routes, sign_in
from nabi.web.http.gradio_mount import mount_blocks
from nabi.web.http.guard import Guard, origin_of, refusal, texts_of, unknown_address
from nabi.web.rendering import FOLDER
from nabi.web.site import Site
from reid_core.errors import NabiError

STATIC = FOLDER / "static"
STYLE_SHEET = "nabi.css"
STYLE_IMPORT = re.compile(r'^@import "(.+)";$', re.MULTILINE)


class PageFiles(StaticFiles):
    """Serves the style sheet with its imports put in, so that a weak signal needs one request for it."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        if path != STYLE_SHEET:
            return await super().get_response(path, scope)
        css = STYLE_IMPORT.sub(lambda line: _text_of(line[1]), _text_of(STYLE_SHEET))
        headers = Headers({"etag": f'"{sha256(css.encode()).hexdigest()}"'})
        if self.is_not_modified(headers, Headers(scope=scope)):
            return Response(status_code=HTTPStatus.NOT_MODIFIED, headers=headers)
        return Response(css, headers=headers, media_type="text/css")


def _text_of(name: str) -> str:
    return (STATIC / name).read_text("utf-8")


class NoHalfUpdates:
    """Refuses the request with which a page that sends `x-nabi-fresh: 1` starts to renew its offline copy.

    Such a page finds no scripts in folders, so its copy could not start. Refused, it keeps the whole one that it has.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_refused = scope["type"] == "http" and Headers(scope=scope).get("x-nabi-fresh") == "1"
        respond = Response(status_code=HTTPStatus.CONFLICT) if is_refused else self.app
        await respond(scope, receive, send)


def _head(static: Path) -> str:
    """Preloading fetches the modules together. Found import by import, each level would cost a phone a round trip."""
    modules = sorted(path.relative_to(static).as_posix() for path in static.rglob("*.js"))
    preloads = [f'<link rel="modulepreload" href="/nabi/{name}">' for name in modules if name != "service-worker.js"]
    return f'<link rel="stylesheet" href="/nabi/{STYLE_SHEET}">' + "".join(preloads)


def _event(site: Site, handler: Handler) -> Callable[..., dict[str, Any]]:
    def event(query: str, request: gr.Request) -> dict[str, Any]:
        http = cast(Request, request.request)
        call = Call(site, http.state.person, texts_of(http), origin_of(http))
        return asdict(handler.answer(call.with_query(query)))

    return event


def build_blocks(site: Site) -> gr.Blocks:
    """One HTML component shows the screens, and each handler is an event that its script calls."""
    with gr.Blocks(title="Nabi", analytics_enabled=False, fill_width=True) as blocks:
        # Chrome reuses this script, once compiled, for a Nabi on another port, and a relative path would stay behind.
        script = 'import(location.origin + "/nabi/app.js").then((app) => app.start(element));'
        gr.HTML('<div id="nabi"></div>', js_on_load=script, apply_default_css=False)
        for name, handler in HANDLERS.items():
            gr.api(_event(site, handler), api_name=name, queue=False)
    return blocks


def build_app(site: Site) -> FastAPI:
    os.environ["GRADIO_TEMP_DIR"] = str(site.uploads.folder)
    # With 0, a camera's photo is never spooled to disk with its GPS tags. The guard limits its size.
    MultiPartParser.spool_max_size = 0
    app = FastAPI(openapi_url=None)
    app.state.site = site
    for module in (sign_in, routes, api, downloads, report_workbook):
        app.include_router(module.router)
    # Python takes file types from Windows' registry, which may call these plain text. A browser then refuses them.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app.mount("/nabi", PageFiles(directory=STATIC))
    mount_bench(app, site)
    app.add_middleware(NoHalfUpdates)
    app.add_middleware(Guard, site=site)
    for kind in (NabiError, OverflowError, RequestValidationError, HTTPStatus.NOT_FOUND, Exception):
        app.add_exception_handler(kind, _error_response)
    theme = gr.themes.Base(font=["system-ui"], font_mono=["monospace"])
    return mount_blocks(app, build_blocks(site), site.host, "", theme, head=_head(STATIC))


def _error_response(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return unknown_address(request, HTTPStatus.NOT_FOUND)
    if isinstance(error, RequestValidationError):
        location = error.errors()[0]["loc"]  # such as ("body", "photo", 0), or only ("body",)
        error = wrong_field(location[1] if len(location) > 1 else location[0])
    status = (
        HTTPStatus.BAD_REQUEST if isinstance(error, NabiError | OverflowError) else HTTPStatus.INTERNAL_SERVER_ERROR
    )
    return refusal(request, explain(error), status)
