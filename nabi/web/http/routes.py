"""What lies outside Gradio: the health check, the manifest, uploads and pictures."""

from contextlib import suppress
from http import HTTPStatus

from fastapi import APIRouter, Request
from starlette.requests import ClientDisconnect
from starlette.responses import FileResponse, JSONResponse, Response

from gallery.store.error_messages import explain
from gallery.store.photos import PhotoLost, View
from nabi.web.http.guard import gallery_of, site_of, texts_of
from nabi.web.rendering import FOLDER
from reid_core.errors import NabiError

ETAG_SHA_DIGITS = 16
PLACEHOLDER = FOLDER / "static" / "lost.svg"

router = APIRouter()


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
    t = texts_of(request)
    return JSONResponse(
        {
            "name": t("Nabi"),
            "start_url": "/",
            "display": "standalone",
            "background_color": "#faf6f0",
            "theme_color": "#b4470f",
            "icons": icons,
            "share_target": {"action": "/share", "method": "POST", "enctype": "multipart/form-data", "params": photos},
        }
    )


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


@router.get("/plan-photo/{plan_id}/{key}")
def plan_photo(request: Request, plan_id: str, key: str) -> Response:
    """A photo that waits in its sender's import. A clip, or a file that cannot be read, gets the placeholder."""
    waiting = site_of(request).plans_of(request.state.person).get(plan_id)
    with suppress(NabiError):
        if waiting:
            return Response(waiting.thumbnail(key), media_type="image/jpeg")
    return FileResponse(PLACEHOLDER)
