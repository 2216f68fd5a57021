"""What lies outside Gradio: sign-in, pictures, downloads, the health check and the call for cameras."""

import secrets
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Form, Request, UploadFile
from starlette.background import BackgroundTask
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, RedirectResponse, Response

from gallery.catalogue.cats import Show
from gallery.recognition.intake import refuse_too_many
from gallery.store.photos import View
from gallery.transfer.exporting import cat_list
from nabi.answers import answer_json
from nabi.web.cookies import cookie_header
from nabi.web.guard import texts_of
from nabi.web.site import Site

router = APIRouter()


def site_of(request: Request) -> Site:
    return request.app.state.site


@router.get("/healthz")
def health() -> Response:
    """The server answers nothing at all until its networks and its index are loaded."""
    return JSONResponse({"ready": True})


@router.get("/manifest.json")
def manifest(request: Request) -> Response:
    """The name and icon on a phone's home screen."""
    icon = {"src": "/nabi/logo.svg", "sizes": "any", "type": "image/svg+xml"}
    return JSONResponse({"name": texts_of(request)("app.name"), "start_url": "/", "icons": [icon]})


@router.get("/join/")
def pasted(link: str = "") -> Response:
    """For a browser that was not the one to open the link."""
    return RedirectResponse(f"/join/{quote(link.strip().rsplit('/join/')[-1] or '-', safe='')}", 303)


@router.get("/join/{token}")
def invitation(request: Request, token: str) -> Response:
    """A page with a button, so that a chat app's preview does not spend the link."""
    site = site_of(request)
    invited = site.gallery.people.invited_by(token)
    if invited is None and request.state.person:
        return RedirectResponse("/", 303)
    page = texts_of(request).render("door", site=site, invited=invited, spent=invited is None)
    return HTMLResponse(page, 200 if invited else 403)


@router.post("/join/{token}")
def join(request: Request, token: str) -> Response:
    site = site_of(request)
    invited = site.gallery.people.invited_by(token)
    if invited is None:
        return invitation(request, token)
    response = RedirectResponse("/", 303)
    if invited != request.state.person:
        response.headers["set-cookie"] = cookie_header(site, request, site.gallery.people.sign_in(token))
    return response


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    site = site_of(request)
    site.gallery.people.sign_out(request.cookies[site.cookie])
    return RedirectResponse("/", 303)


@router.get("/picture/{sighting_id}/{view}")
def picture(request: Request, sighting_id: int, view: View) -> Response:
    """Browsers ask again each time, so that a revoked person sees nothing more."""
    gallery = site_of(request).gallery
    sighting = gallery.sightings.get([sighting_id])[0]
    headers = {"etag": f'"{sighting.photo[:16]}-{str(sighting.box).replace(" ", "-")}"'}
    if request.headers.get("if-none-match") == headers["etag"]:
        return Response(None, 304, headers)
    return Response(gallery.photos.view(sighting.photo, sighting.box, view), 200, headers, "image/jpeg")


@router.get("/cats.csv")
def cats_csv(request: Request, q: str = "", colony: int | None = None, show: Show = Show.ALL) -> Response:
    table = cat_list(site_of(request).gallery.cats.search(q, colony, show).cats)
    return Response(table, 200, {"content-disposition": 'attachment; filename="cats.csv"'}, "text/csv")


@router.get("/export.zip")
def export(request: Request) -> Response:
    site = site_of(request)
    path = site.uploads.folder / f"{secrets.token_hex(8)}.zip"
    site.gallery.export(path, request.state.person)
    return FileResponse(path, filename="nabi-export.zip", background=BackgroundTask(path.unlink, missing_ok=True))


@router.post("/api/identify")
def identify(
    request: Request,
    photo: list[UploadFile],
    colony: Annotated[str, Form()] = "",
    keep: Annotated[bool, Form()] = True,
) -> Response:
    """The photos are one visit. Unless `keep` is false, they wait in the review queue as pending sightings."""
    gallery, files, ids = site_of(request).gallery, (upload.file.read() for upload in photo), []
    refuse_too_many(len(photo))
    if keep:
        upload = gallery.intake.upload(files, request.state.person, colony, all_or_none=True)
        answer = gallery.identify.of_sightings(gallery.sightings.get(ids := upload.visits[0]), colony)
    else:
        answer = gallery.identify.of_files(files, colony)
    return JSONResponse(answer_json(answer) | {"sightings": ids})
