"""The HTTP call's answer, for a feeder camera or another program."""

from typing import Any

from gallery.gallery import Gallery
from gallery.recognition.uploading import SentPhoto, refuse_too_many
from gallery.store.roles import Person
from nabi.answers import answer_json


def identify(gallery: Gallery, photos: list[SentPhoto], by: Person, colony: str, *, keep: bool) -> dict[str, Any]:
    """The photos are one visit. Unless `keep` is false, they wait in the review queue as pending sightings."""
    refuse_too_many(len(photos))
    colony_id = gallery.colonies.find(colony)
    warnings = []
    if colony.strip() and colony_id is None:
        warnings.append(f"No colony is called “{colony}”, so all cats were searched.")
    ids = []
    if keep:
        upload = gallery.uploading.upload(photos, by, colony_id, all_or_none=True)
        ids = [sighting_id for visit in upload.visits for sighting_id in visit]
        sightings = gallery.sightings.get(ids)
        answer = gallery.identify.of_sightings(sightings, colony)
        if upload.change.id:
            gallery.sorting.continue_visit(upload.change, sightings[0])
    else:
        answer = gallery.identify.of_files((photo.read() for photo in photos), colony)
    return answer_json(answer) | {"sightings": ids, "warnings": warnings}
