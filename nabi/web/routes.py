"""What lies outside Gradio: sign-in, uploads, pictures, downloads, the health check and the call for cameras."""

import re
from http import HTTPStatus
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Form, Request, UploadFile
from starlette.requests import ClientDisconnect
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, RedirectResponse, Response

from gallery.catalogue.cats import Show
from gallery.gallery import Gallery
from gallery.recognition.intake.uploading import SentPhoto
from gallery.store.error_messages import explain
from gallery.store.photos import PhotoLost, View
from gallery.transfer.exporting import cat_list
from nabi.web import camera
from nabi.web.cookies import cookie_header
from nabi.web.guard import texts_of
from nabi.web.site import Site
from nabi.web.texts import FOLDER

ETAG_SHA_DIGITS = 16
SENTENCE_MARKS = "/.,;:!?)]>'\" "
AFTER_TOKEN = re.compile(r"[^A-Za-z0-9_-].*")
PLACEHOLDER = FOLDER / "static" / "lost.svg"

router = APIRouter()


def site_of(request: Request) -> Site:
    return request.app.state.site


def gallery_of(request: Request) -> Gallery:
    return site_of(request).gallery


def _redirect(path: str) -> Response:
    return RedirectResponse(path, HTTPStatus.SEE_OTHER)


@router.get("/healthz")
def health(request: Request) -> Response:
    """The server answers nothing at all until its networks are loaded."""
    ready = gallery_of(request).can_identify()
    return JSONResponse({"ready": ready}, HTTPStatus.OK if ready else HTTPStatus.SERVICE_UNAVAILABLE)


@router.get("/manifest.json")
def manifest(request: Request) -> Response:
    """The name and icon on a phone's home screen."""
    icons = [
        {"src": f"/nabi/icon-{side}.png", "sizes": f"{side}x{side}", "type": "image/png", "purpose": "any maskable"}
        for side in (192, 512)
    ]
    # The service worker takes what is shared, so the server has no such route.
    photos = {"files": [{"name": "photo", "accept": ["image/*"]}]}
    return JSONResponse(
        {
            "name": texts_of(request)("app.name"),
            "start_url": "/",
            "display": "standalone",
            "background_color": "#faf6f0",
            "theme_color": "#b4470f",
            "icons": icons,
            "share_target": {"action": "/share", "method": "POST", "enctype": "multipart/form-data", "params": photos},
        }
    )


@router.get("/join/")
def pasted_link(link: str = "") -> Response:
    """Takes a whole link, or only its token, from a browser that was not the one to open it."""
    token = link.strip().rsplit("/join/")[-1]
    if not token:
        token = "-"  # any wrong token will do; an empty one would redirect back here for ever
    return _redirect("/join/" + quote(token, safe=""))


def _without_trailer(request: Request, text: str) -> str:
    """A link in a message picks up what follows it: a slash, a full stop, a bracket, or a Korean particle."""
    # The text as it is comes first, because the admin's own secret may hold any of these.
    readings = (text, text.rstrip(SENTENCE_MARKS), AFTER_TOKEN.sub("", text))
    return next((token for token in readings if gallery_of(request).people.invited_by(token)), text)


@router.get("/join/{token:path}")
def invitation(request: Request, token: str) -> Response:
    """A page with a button, so that a chat app's preview does not spend the link."""
    invited = gallery_of(request).people.invited_by(_without_trailer(request, token))
    if invited is None and request.state.person:
        return _redirect("/")
    page = texts_of(request).render("door", site=site_of(request), invited=invited, spent=invited is None)
    return HTMLResponse(page, HTTPStatus.OK if invited else HTTPStatus.FORBIDDEN)


@router.post("/join/{token:path}")
def join(request: Request, token: str) -> Response:
    people = gallery_of(request).people
    token = _without_trailer(request, token)
    invited = people.invited_by(token)
    if invited is None:
        return invitation(request, token)
    response = _redirect("/")
    if invited != request.state.person:  # a browser that is signed in already does not spend the link
        response.headers["set-cookie"] = cookie_header(site_of(request), request, people.sign_in(token))
    return response


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    token = request.cookies[site_of(request).cookie_name]
    gallery_of(request).people.sign_out(token)
    return _redirect("/")


@router.post("/upload")
async def upload(request: Request) -> Response:
    """The body is one file. An action then names it by the token."""
    try:
        token = await site_of(request).uploads.store(request.stream())
    except ClientDisconnect:
        return Response(status_code=HTTPStatus.BAD_REQUEST)
    except OSError as error:  # left to the server, it would cut the connection, which looks like a lost signal
        raise explain(error) from error
    return JSONResponse({"token": token})


@router.get("/picture/{sighting_id}/{view}")
def picture(request: Request, sighting_id: int, view: View) -> Response:
    """Browsers ask again each time, so that a revoked person sees nothing more."""
    gallery = gallery_of(request)
    sighting = gallery.sightings.get([sighting_id])[0]
    box = str(sighting.box).replace(" ", "-")
    headers = {"etag": f'"{sighting.photo[:ETAG_SHA_DIGITS]}-{box}"'}
    if request.headers.get("if-none-match") == headers["etag"]:
        return Response(status_code=HTTPStatus.NOT_MODIFIED, headers=headers)
    try:
        jpeg = gallery.photos.view(sighting.photo, sighting.box, view)
    except PhotoLost:
        return FileResponse(PLACEHOLDER)  # with a tag of its own, so that the photo shows once it is mended
    return Response(jpeg, headers=headers, media_type="image/jpeg")


@router.get("/cats.csv")
def cats_csv(request: Request, q: str = "", colony: int | None = None, show: Show = Show.ALL) -> Response:
    listing = gallery_of(request).cats.search(q, colony, show)
    headers = {"content-disposition": 'attachment; filename="cats.csv"'}
    return Response(cat_list(listing.cats), headers=headers, media_type="text/csv")


@router.post("/api/identify")
def identify(
    request: Request,
    photo: list[UploadFile],
    colony: Annotated[str, Form()] = "",
    keep: Annotated[bool, Form()] = True,
) -> Response:
    photos = [SentPhoto(upload.file.read, upload.filename or "") for upload in photo]
    return JSONResponse(camera.identify(gallery_of(request), photos, request.state.person, colony, keep=keep))
