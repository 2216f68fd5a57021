"""Serves the page's scripts and styles so that a weak signal fetches each of them once."""

import mimetypes
import re
from hashlib import sha256
from http import HTTPStatus
from pathlib import Path

from fastapi import FastAPI
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

STYLE_SHEET = "nabi.css"
STYLE_IMPORT = re.compile(r'^@import "(.+)";$', re.MULTILINE)
WORKER = "service-worker.js"
DIGEST_DIGITS = 12


class PageFiles(StaticFiles):
    """They are under /nabi/, and again under `address`, which changes whenever one of them does."""

    def __init__(self, folder: Path) -> None:
        super().__init__(directory=folder)
        self.folder = folder
        names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.*"))
        self.modules = [name for name in names if name.endswith(".js") and name != WORKER]
        self.digest = sha256(b"".join((folder / name).read_bytes() for name in names)).hexdigest()[:DIGEST_DIGITS]
        self.address = f"/nabi/{self.digest}"

    def add_to(self, app: FastAPI) -> None:
        # Python takes file types from Windows' registry, which may call these plain text. A browser then refuses them.
        mimetypes.add_type("text/javascript", ".js")
        mimetypes.add_type("text/css", ".css")
        app.mount(self.address, self)
        app.mount("/nabi", self)
        app.add_middleware(NoHalfUpdates)

    async def get_response(self, path: str, scope: Scope) -> Response:
        """The style sheet comes with its imports put in, so that it is one request."""
        if path != STYLE_SHEET:
            return await super().get_response(path, scope)
        headers = Headers({"etag": f'"{self.digest}"'})
        if self.is_not_modified(headers, Headers(scope=scope)):
            return Response(status_code=HTTPStatus.NOT_MODIFIED, headers=headers)
        css = STYLE_IMPORT.sub(lambda line: self._text_of(line[1]), self._text_of(STYLE_SHEET))
        return Response(css, headers=headers, media_type="text/css")

    def _text_of(self, name: str) -> str:
        return (self.folder / name).read_text("utf-8")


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
