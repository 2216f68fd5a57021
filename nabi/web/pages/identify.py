"""Identify: send photos, read the answer, and name the cat."""

from dataclasses import dataclass

from gallery.catalogue.cats import Cat
from gallery.catalogue.sightings import Sighting
from gallery.gallery import Gallery
from gallery.recognition.identification import Answer
from gallery.recognition.intake import MOST_AT_ONCE, refuse_too_many
from gallery.store.roles import Permission
from gallery.transfer.reading import read_bytes
from nabi.web.handlers import Call, Reply, action, page
from nabi.web.texts import address
from reid_core.box import Box

MOST_SIGHTINGS_A_VISIT = 2 * MOST_AT_ONCE
CATS_SUGGESTED = 8


@dataclass(frozen=True)
class AnsweredVisit:
    """One visit on the answer page."""

    sightings: list[Sighting]
    answer: Answer
    named: Cat | None  # if all are named as one cat
    earlier: list[int]  # pending sightings that look like that cat


def answer_address(visits: list[list[int]], colony: str, known: int = 0) -> str:
    """A visit is written as its sightings' ids, as in visit=4-5-6."""
    texts = ["-".join(map(str, ids)) for ids in visits]
    return address("answer", visit=texts, colony=colony, known=known)


def _sighting_ids(visit: str) -> list[int]:
    ids = [int(text) for text in visit.split("-") if text.isdecimal()]
    return ids[:MOST_SIGHTINGS_A_VISIT]


def _answered(gallery: Gallery, sightings: list[Sighting], colony: str) -> AnsweredVisit:
    cat_id = sightings[0].cat_id
    named = None
    if cat_id and all(sighting.cat_id == cat_id for sighting in sightings):
        named = gallery.cats.get(cat_id)
    earlier = gallery.review.pending_like(named.id) if named else []
    return AnsweredVisit(sightings, gallery.identify.of_sightings(sightings, colony), named, earlier)


@page(Permission.IDENTIFY)
def identify(call: Call) -> Reply:
    gallery = call.gallery
    colony = gallery.people.remembered_colony(call.person)
    empty = not gallery.cats.count()
    return call.screen("identify", colonies=gallery.colonies.all(), colony=colony, empty=empty, most=MOST_AT_ONCE)


@action(Permission.IDENTIFY)
def upload(
    call: Call, file: list[str], file_name: list[str], join: list[int], colony: str = "", together: bool = True
) -> Reply:
    gallery = call.gallery
    try:
        refuse_too_many(len(file) + len(join))
        photos = (read_bytes(photo.open) for photo in call.uploads.received(call.form))
        sent = gallery.intake.upload(photos, call.person, colony, together=together, join=join)
    finally:
        call.uploads.discard(call.form)
    gallery.people.remember_colony(call.person, gallery.colonies.find(colony))
    names = dict(enumerate(file_name))
    errors = [f"{names.get(position, '')}: {call.texts.error(error)}" for position, error in sent.skipped]
    go = answer_address(sent.visits, colony, sent.known) if sent.visits else None
    return Reply(go=go, error="\n".join(errors) or None)


@page(Permission.IDENTIFY)
def answer(call: Call, visit: list[str], colony: str = "", known: int = 0) -> Reply:
    gallery = call.gallery
    answered = []
    for text in visit[:MOST_AT_ONCE]:
        sightings = gallery.sightings.existing(_sighting_ids(text))
        if sightings:
            answered.append(_answered(gallery, sightings, colony))
    if not answered:
        return Reply(go=address("identify"))
    return call.screen("answer", shown=answered, colony=colony, known=known)


@action(Permission.IDENTIFY)
def name(call: Call, sighting: list[int], cat: int, only_pending: bool = False) -> Reply:
    return call.notice("named", call.gallery.labelling.name(sighting, cat, call.person, only_pending=only_pending))


@action(Permission.IDENTIFY)
def name_new(call: Call, sighting: list[int], name: str, only_pending: bool = False) -> Reply:
    change = call.gallery.labelling.name_new(sighting, name, call.person, only_pending=only_pending)
    return call.notice("named", change)


@action(Permission.IDENTIFY)
def ask(call: Call, sighting: list[int], question: str = "") -> Reply:
    return call.notice("asked", call.gallery.labelling.ask(sighting, question, call.person))


@action(Permission.IDENTIFY)
def find_cats(call: Call, q: str = "") -> Reply:
    listing = call.gallery.cats.search(q, size=CATS_SUGGESTED)
    return call.screen("found", cats=listing.cats)


@action(Permission.IDENTIFY)
def other_cat(call: Call, sighting: int, box: str, colony: str = "") -> Reply:
    new_sighting = call.gallery.intake.other_cat(sighting, Box.parse(box), call.person)
    return Reply(go=answer_address([[new_sighting]], colony))
