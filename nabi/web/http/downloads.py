"""The files that the pages offer: the list of cats, and the export's ZIP."""

import re
import secrets
from pathlib import Path

from fastapi import APIRouter, Request
from starlette.responses import FileResponse, Response

from gallery.catalogue.cats import Show
from gallery.store.roles import Person
from gallery.transfer.exporting import ExportReport, cat_list
from nabi.web.http.guard import gallery_of
from nabi.web.site import Site
from reid_core.errors import NabiError

TOKEN_BYTES = 16
TOKEN = re.compile(f"[0-9a-f]{{{2 * TOKEN_BYTES}}}")

router = APIRouter()


def write_export(site: Site, by: Person) -> tuple[str, ExportReport]:
    """Only the newest is kept, since each is as large as the gallery. The sweep of uploads removes that one too."""
    for earlier in site.uploads.folder.glob("export-*.zip"):
        earlier.unlink(missing_ok=True)
    token = secrets.token_hex(TOKEN_BYTES)
    return token, site.gallery.export(_path(site, token), by)


@router.get("/export.zip")
def download(request: Request, token: str = "") -> Response:
    """With no token, the ZIP is written now."""
    site = request.app.state.site
    token = token or write_export(site, request.state.person)[0]
    if not TOKEN.fullmatch(token) or not _path(site, token).exists():
        raise NabiError("That export is no longer kept; export again.")
    return FileResponse(_path(site, token), filename="nabi-export.zip")


def _path(site: Site, token: str) -> Path:
    return site.uploads.folder / f"export-{token}.zip"


@router.get("/cats.csv")
def cats_csv(request: Request, q: str = "", colony: int | None = None, show: Show = Show.ALL) -> Response:
    listing = gallery_of(request).cats.search(q, colony, show)
    headers = {"content-disposition": 'attachment; filename="cats.csv"'}
    return Response(cat_list(listing.cats), headers=headers, media_type="text/csv")
