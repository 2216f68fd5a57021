"""The HTTP call, for a feeder camera or another program."""

from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, UploadFile
from starlette.responses import JSONResponse, Response

from gallery.catalogue.dates import stated_time
from gallery.gallery import Gallery
from gallery.recognition.identification import Answer
from gallery.recognition.intake.uploading import SentPhoto, refuse_too_many
from gallery.store.roles import Person
from nabi.answers import answer_json
from nabi.web.http.guard import gallery_of
from reid_core.errors import NabiError

router = APIRouter()


@router.post("/api/identify")
def identify(
    request: Request,
    photo: list[UploadFile],
    colony: Annotated[str, Form()] = "",
    keep: Annotated[bool, Form()] = True,
    taken_at: Annotated[str, Form()] = "",
) -> Response:
    gallery = gallery_of(request)
    moment = stated_time(gallery.clock, taken_at).isoformat() if taken_at.strip() else None
    photos = [SentPhoto(upload.file.read, upload.filename or "", taken_at=moment) for upload in photo]
    return JSONResponse(answer_for(gallery, photos, request.state.person, colony, keep=keep))


def answer_for(gallery: Gallery, photos: list[SentPhoto], by: Person, colony: str, *, keep: bool) -> dict[str, Any]:
    """The photos are one visit. Unless `keep` is false, they wait in the review queue as pending sightings."""
    refuse_too_many(photos)
    colony_id = gallery.colonies.find(colony)
    warnings = []
    if colony.strip() and colony_id is None:
        warnings.append(f"No colony is called “{colony}”, so all cats were searched.")
    if not keep:
        return answer_json(_only_ask(gallery, photos, colony)) | {"sightings": [], "warnings": warnings}
    upload = gallery.uploading.upload(photos, by, colony_id, all_or_none=True)
    main = [sighting_id for visit in upload.visits if visit not in upload.other_cats for sighting_id in visit]
    cats = [ids for ids in [main, *upload.other_cats] if ids]
    first, *others = (gallery.identify.of_sightings(gallery.sightings.get(ids), colony) for ids in cats)
    if upload.change.id:
        gallery.sorting.continue_visit(upload.change, gallery.sightings.get(cats[0])[0])
    reply = answer_json(first.with_others(others))
    for answer, ids in zip([reply, *reply.get("other_cats", [])], cats, strict=True):
        answer["sightings"] = ids
    return reply | {"warnings": warnings}


def _only_ask(gallery: Gallery, photos: list[SentPhoto], colony: str) -> Answer:
    files = []
    with gallery.vision.foreground():
        for photo in photos:
            try:
                cats = gallery.identify.cats_in(photo.read())
            except NabiError as error:
                raise photo.refused(error) from error
            files.append([[replace(one, seen_at=photo.taken_at or one.seen_at) for one in cat] for cat in cats])
        return gallery.identify.of_cats(files, colony)
