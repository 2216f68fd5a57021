"""Serves the bench at /bench/LANGUAGE/. Each is built on its first request, so the server starts no slower."""

import threading
from http import HTTPStatus
from pathlib import Path

from fastapi import APIRouter, FastAPI, Request
from starlette.concurrency import run_in_threadpool
from starlette.responses import RedirectResponse, Response
from starlette.types import Receive, Scope, Send

from nabi.locales import languages
from nabi.texts import Texts
from nabi.web.bench import downloads
from nabi.web.bench.layout import THEME, build_bench
from nabi.web.http.gradio_mount import mount_blocks
from nabi.web.http.guard import texts_of
from nabi.web.site import Site

STYLES = sorted(Path(__file__).parent.glob("*.css"))
BUILDING = threading.Lock()  # Gradio keeps the Blocks that is being built in a global

router = APIRouter()


@router.get("/bench")
@router.get("/bench/")
def bench_in_own_language(request: Request) -> Response:
    return RedirectResponse(f"/bench/{texts_of(request).language}/", HTTPStatus.SEE_OTHER)


class BenchApp:
    def __init__(self, site: Site, language: str) -> None:
        self.site = site
        self.language = language
        self.path = f"/bench/{language}"
        self._app: FastAPI | None = None

    def built(self) -> FastAPI:
        with BUILDING:
            if self._app is None:
                blocks = build_bench(self.site, Texts(self.language))
                self._app = mount_blocks(FastAPI(openapi_url=None), blocks, self.site.host, self.path, THEME, STYLES)
            return self._app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app or await run_in_threadpool(self.built)
        # Gradio is told its public address, and then expects paths without that prefix, as a proxy would send them.
        await app(dict(scope, path=scope["path"].removeprefix(self.path), root_path=""), receive, send)


def mount_bench(app: FastAPI, site: Site) -> None:
    app.include_router(downloads.router)
    app.include_router(router)
    for language in languages():
        bench = BenchApp(site, language)
        app.mount(bench.path, bench)
