"""The files that the pages offer: the list of cats, and the export's ZIP."""

from fastapi import APIRouter, Request
from starlette.responses import Response, StreamingResponse

from gallery.catalogue.cats import Show
from gallery.exporting import cat_list
from nabi.web.http.guard import gallery_of

router = APIRouter()


@router.get("/export.zip")
def export_zip(request: Request) -> Response:
    chunks = gallery_of(request).exporting(request.state.person).chunks()
    headers = {"content-disposition": 'attachment; filename="nabi-export.zip"', "cache-control": "no-store"}
    return StreamingResponse(chunks, headers=headers, media_type="application/zip")


@router.get("/cats.csv")
def cats_csv(request: Request, q: str = "", colony: int | None = None, show: Show = Show.ALL) -> Response:
    listing = gallery_of(request).cats.search(q, colony, show)
    headers = {"content-disposition": 'attachment; filename="cats.csv"'}
    return Response(cat_list(listing.cats), headers=headers, media_type="text/csv")
