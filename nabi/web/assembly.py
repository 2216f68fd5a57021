"""Puts the web app together."""

import os
from collections.abc import Callable
from dataclasses import asdict
from http import HTTPStatus
from typing import Any, cast

import gradio as gr
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartParser
from starlette.middleware.gzip import GZipMiddleware
from starlette.responses import Response

from gallery.store.error_messages import explain
from nabi.web import pages  # noqa: F401  (importing the pages registers their handlers)
from nabi.web.bench.mounting import mount_bench
from nabi.web.forms import wrong_field
from nabi.web.handlers import HANDLERS, Call, Handler
from nabi.web.http import api, downloads, report_workbook, routes, sign_in
from nabi.web.http.cookies import browser_token
from nabi.web.http.gradio_mount import mount_blocks
from nabi.web.http.guard import Guard, origin_of, refusal, texts_of, unknown_address
from nabi.web.http.page_files import PageFiles
from nabi.web.rendering import FOLDER, render
from nabi.web.site import Site
from reid_core.errors import NabiError

STATIC = FOLDER / "static"
GZIP_LEVEL = 6  # zlib's own default, where Starlette's is the slowest


def _event(site: Site, handler: Handler) -> Callable[..., dict[str, Any]]:
    def event(query: str, request: gr.Request) -> dict[str, Any]:
        http = cast(Request, request.request)
        call = Call(site, http.state.person, texts_of(http), origin_of(http), browser_token=browser_token(site, http))
        return asdict(handler.answer(call.with_query(query)))

    return event


def build_blocks(site: Site, files: PageFiles) -> gr.Blocks:
    """One HTML component shows the screens, and each handler is an event that its script calls."""
    with gr.Blocks(title="Nabi", analytics_enabled=False, fill_width=True) as blocks:
        # Chrome reuses this script, once compiled, for a Nabi on another port, and a relative path would stay behind.
        script = f'import(location.origin + "{files.address}/app.js").then((app) => app.start(element));'
        gr.HTML("<div></div>", js_on_load=script, apply_default_css=False)
        for name, handler in HANDLERS.items():
            gr.api(_event(site, handler), api_name=name, queue=False, api_visibility="undocumented")
    return blocks


def build_app(site: Site) -> FastAPI:
    os.environ["GRADIO_TEMP_DIR"] = str(site.uploads.folder)
    # With 0, a camera's photo is never spooled to disk with its GPS tags. The guard limits its size.
    MultiPartParser.spool_max_size = 0
    app = FastAPI(openapi_url=None)
    app.state.site = site
    for module in (sign_in, routes, api, downloads, report_workbook):
        app.include_router(module.router)
    files = PageFiles(STATIC)
    files.add_to(app)
    mount_bench(app, site)
    app.add_middleware(GZipMiddleware, compresslevel=GZIP_LEVEL)
    app.add_middleware(Guard, site=site)
    for kind in (NabiError, OverflowError, RequestValidationError, HTTPStatus.NOT_FOUND, Exception):
        app.add_exception_handler(kind, _error_response)
    theme = gr.themes.Base(font=["system-ui"], font_mono=["monospace"])

    def opening(request: Request) -> str:
        return render(texts_of(request), "opening", files=files)

    return mount_blocks(app, build_blocks(site, files), site.host, "", theme, opening=opening)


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
