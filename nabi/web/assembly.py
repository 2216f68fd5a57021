"""Puts the web app together."""

import mimetypes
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
from starlette.responses import Response
from starlette.staticfiles import StaticFiles

from gallery.store.error_messages import explain
from nabi.web import pages  # noqa: F401  (importing the pages registers their handlers)
from nabi.web.bench.mounting import mount_bench
from nabi.web.forms import wrong_field
from nabi.web.handlers import HANDLERS, Call, Handler
from nabi.web.http import api, downloads, report_workbook, routes, sign_in
from nabi.web.http.gradio_mount import mount_blocks
from nabi.web.http.guard import Guard, origin_of, refusal, texts_of, unknown_address
from nabi.web.site import Site
from nabi.web.texts import FOLDER
from reid_core.errors import NabiError

# Preloading fetches the modules together. Found import by import, each level would cost a phone a round trip.
MODULES = sorted(path.name for path in FOLDER.glob("static/*.js") if path.name != "service-worker.js")
PRELOADS = [f'<link rel="modulepreload" href="/nabi/{name}">' for name in MODULES]
HEAD = '<link rel="stylesheet" href="/nabi/nabi.css">' + "".join(PRELOADS)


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
    app.mount("/nabi", StaticFiles(directory=FOLDER / "static"))
    mount_bench(app, site)
    app.add_middleware(Guard, site=site)
    for kind in (NabiError, RequestValidationError, HTTPStatus.NOT_FOUND, Exception):
        app.add_exception_handler(kind, _error_response)
    theme = gr.themes.Base(font=["system-ui"], font_mono=["monospace"])
    return mount_blocks(app, build_blocks(site), site.host, "", theme, head=HEAD)


def _error_response(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return unknown_address(request, HTTPStatus.NOT_FOUND)
    if isinstance(error, RequestValidationError):
        location = error.errors()[0]["loc"]  # such as ("body", "photo", 0), or only ("body",)
        error = wrong_field(location[1] if len(location) > 1 else location[0])
    status = HTTPStatus.BAD_REQUEST if isinstance(error, NabiError) else HTTPStatus.INTERNAL_SERVER_ERROR
    return refusal(request, explain(error), status)
