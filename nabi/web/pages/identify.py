"""Home and the answer: send photos, read the answer, and name the cat."""

from base64 import b64encode
from dataclasses import dataclass
from functools import partial

from gallery.catalogue.cats import Cat, Listing
from gallery.catalogue.visits.messages import Conversation
from gallery.catalogue.visits.sightings import Sighting
from gallery.gallery import Gallery
from gallery.importing.files.entries import read_bytes
from gallery.recognition.identification import Answer
from gallery.recognition.intake.uploading import MOST_AT_ONCE, SentPhoto, refuse_too_many
from gallery.recognition.neutering import LikelyNeutering, neutering_of
from gallery.recognition.observations import Coat, Ear
from gallery.recognition.review.inbox import Offer
from gallery.store.roles import Permission, Person
from nabi.web.forms import ids_in
from nabi.web.handlers import Call, Reply, action, page
from nabi.web.rendering import address
from reid_core.errors import NabiError
from reid_core.findings import NO_COLONY
from reid_core.images.box import Box

MOST_SIGHTINGS_A_VISIT = 2 * MOST_AT_ONCE
MOST_VISITS_A_PAGE = 2 * MOST_AT_ONCE  # a full batch, with room for its photos' other cats
CATS_SUGGESTED = 8
REPLIES_SHOWN = 3
OWN_PHOTOS_SHOWN = 4


@dataclass(frozen=True)
class AnsweredVisit:
    """One section of the answer page: sightings that all have one cat, or none yet."""

    sightings: list[Sighting]
    answer: Answer
    named: Cat | None
    offers: list[Offer]  # unnamed groups that may be that cat too
    conversation: Conversation  # of the first sighting's visit
    in_same_photos: list[Sighting]  # the other cats in these photos
    without_photos: Listing  # the roster's cats that no answer can suggest

    @property
    def neutering(self) -> LikelyNeutering:
        return neutering_of(self.answer)

    @property
    def has_cat_to_name(self) -> bool:
        """Whether one of the photos shows another cat, which nobody has named."""
        return any(self.unnamed_boxes(sighting) for sighting in self.sightings)

    def unnamed_boxes(self, sighting: Sighting) -> list[Box]:
        named = [other.box for other in self.in_same_photos if other.photo == sighting.photo and other.cat_id]
        others = [box for box in sighting.found if not any(map(box.same_cat_as, [sighting.box, *named]))]
        return others if len(sighting.found) > 1 else []


def answer_address(visits: list[list[int]], known: int | None = None) -> str:
    """A visit is written as its sightings' ids, as in visit=4-5-6."""
    return address("answer", visit=["-".join(map(str, ids)) for ids in visits], known=known or None)


def within_batch(batch: list[str], visits: list[list[int]]) -> list[list[int]]:
    """The visits of the page that the form was on, with these in the place of the one that they came from."""
    changed = {sighting_id for ids in visits for sighting_id in ids}
    before = [ids_in(text) for text in batch]
    place = next((place for place, ids in enumerate(before) if changed.intersection(ids)), len(before))
    others = [[sighting_id for sighting_id in ids if sighting_id not in changed] for ids in before]
    together = [ids for ids in [*others[:place], *visits, *others[place:]] if ids]
    # A page holds only so many, and what was just done must be on it.
    return together if len(together) <= MOST_VISITS_A_PAGE else visits


def _turning_to(batch: list[str], sighting_id: int, other_id: int) -> str:
    """The address of another cat in a sighting's photo. In a batch, it comes just below that sighting's visit."""
    visits = [ids_in(text) for text in batch]
    own = next((ids for ids in visits if sighting_id in ids), None)
    other = next((ids for ids in visits if other_id in ids), [other_id])
    if own is None or len(visits) == 1:
        return answer_address([[other_id]])
    if own is other:
        return answer_address(visits)
    return answer_address(within_batch([text for text in batch if ids_in(text) != other], [own, other]))


def _may_date(sighting: Sighting, person: Person) -> bool:
    return sighting.seen_at is None and sighting.person_id == person.id


def _by_cat(sightings: list[Sighting]) -> list[list[Sighting]]:
    """Photos that were sent together may have got different names since, and one tap must not rename them all."""
    groups: dict[int | None, list[Sighting]] = {}
    for sighting in sightings:
        groups.setdefault(sighting.cat_id, []).append(sighting)
    return list(groups.values())


def _answered(gallery: Gallery, sightings: list[Sighting]) -> AnsweredVisit:
    first = sightings[0]
    named = gallery.cats.get(first.cat_id) if first.cat_id else None
    in_photos = [other for sighting in sightings for other in gallery.sightings.in_photo(sighting.photo)]
    return AnsweredVisit(
        sightings=sightings,
        answer=gallery.identify.of_sightings(sightings, first.colony or ""),
        named=named,
        offers=gallery.inbox.offers(named.id) if named else [],
        conversation=gallery.visits.conversations([first.visit_id])[first.visit_id],
        in_same_photos=[other for other in in_photos if other not in sightings],
        without_photos=gallery.cats.without_photos(first.colony_id, CATS_SUGGESTED),
    )


@page(Permission.IDENTIFY)
def identify(call: Call, colony: int | None = None) -> Reply:
    """Home. `colony` is 0 for all of them, and by default the person's own."""
    gallery = call.gallery
    colonies = gallery.colonies.all()
    wanted = gallery.people.remembered_colony(call.person) if colony is None else colony
    chosen = next((one.id for one in colonies if one.id == wanted), None)
    needs_of = [chosen, NO_COLONY] if chosen else None
    return call.screen(
        "identify/identify",
        colonies=colonies,
        colony=chosen,
        round=gallery.rounds.today(chosen),
        needs=gallery.attention.needs(needs_of),
        needs_of=needs_of,
        probable=gallery.guesses.last_probably_seen(),
        replied=gallery.visits.existing(gallery.visits.with_new_reply(call.person.id)[:REPLIES_SHOWN]),
        empty=not gallery.cats.count(),
        most=MOST_AT_ONCE,
    )


@page(Permission.IDENTIFY)
def just_checking(call: Call) -> Reply:
    return call.screen("identify/just_checking", most=MOST_AT_ONCE)


@action(Permission.IDENTIFY, slow=True)
def check_photos(call: Call) -> Reply:
    """The photos come back inside the markup, since they are nowhere that an address could lead to."""
    photos = [SentPhoto(partial(read_bytes, file.open), file.name) for file in call.uploads.received(call.form)]
    try:
        if not photos:
            raise NabiError("Choose at least one photo.")
        refuse_too_many(photos)
        answer, thumbnails = call.gallery.identify.check(photo.read() for photo in photos)
    finally:
        call.uploads.discard(call.form)
    own = [f"data:image/jpeg;base64,{b64encode(jpeg).decode()}" for jpeg in thumbnails[:OWN_PHOTOS_SHOWN]]
    return call.screen("identify/checked", answer=answer, own=own)


@action(Permission.IDENTIFY, slow=True)
def upload(
    call: Call, join: list[int], batch: list[str], colony_id: str = "", together: bool = True, just_taken: bool = False
) -> Reply:
    gallery = call.gallery
    colony = gallery.colonies.chosen(colony_id)
    gallery.clock.adopt(call.fields.get("_zone", ""))
    photos = [
        SentPhoto(partial(read_bytes, file.open), file.name, file.modified_at, just_taken, call.tapped_at)
        for file in call.uploads.received(call.form)
    ]
    sent = gallery.uploading.upload(photos, call.person, colony, together=together, join=join)
    call.uploads.discard(call.form)
    if not join:
        gallery.people.remember_colony(call.person, colony)
    errors = [f"{photos[place].name}: {call.texts.say(error)}" for place, error in sent.skipped.items()]
    return Reply(
        go=answer_address(within_batch(batch, sent.visits), sent.known) if sent.visits else None,
        error="\n".join(errors) or None,
        undo=sent.change.id,
        # The phone lets go of only these.
        facts={"stored": [place for place in range(len(photos)) if place not in sent.skipped]},
    )


@page(Permission.IDENTIFY)
def answer(call: Call, visit: list[str], known: int = 0) -> Reply:
    gallery = call.gallery
    visits = [gallery.sightings.existing(ids_in(text)) for text in visit]
    answered = []
    for whole_visit in visits[:MOST_VISITS_A_PAGE]:
        for sightings in _by_cat(whole_visit[:MOST_SIGHTINGS_A_VISIT]):
            answered.append(_answered(gallery, sightings))
    if not answered:
        return Reply(go=address("identify"))
    for section in answered:
        gallery.conversations.mark_read(section.conversation, call.person)
    total, rule = sum(map(len, visits)), gallery.settings.rule
    return call.screen(
        "identify/answer",
        shown=answered,
        known=known,
        total=total,
        rule=rule,
        batch=visit,
        undated=[one for section in answered for one in section.sightings if _may_date(one, call.person)],
        turning_to=_turning_to,
        ears=Ear,
        coats=Coat,
    )


@action(Permission.IDENTIFY)
def name(call: Call, sighting: list[int], event: list[int], cat: int) -> Reply:
    return call.notice("Saved: {subject}", call.gallery.labelling.name(sighting, cat, call.person, events=event))


@action(Permission.IDENTIFY)
def name_new(call: Call, sighting: list[int], event: list[int], name: str) -> Reply:
    return call.notice("Saved: {subject}", call.gallery.labelling.name_new(sighting, name, call.person, event))


@action(Permission.IDENTIFY)
def take_apart(call: Call, sighting: list[int], batch: list[str]) -> Reply:
    change = call.gallery.circumstances.take_apart(sighting, call.person)
    return call.notice("Saved.", change, go=answer_address(within_batch(batch, [[one] for one in sighting])))


@action(Permission.IDENTIFY)
def find_cats(call: Call, q: str = "") -> Reply:
    listing = call.gallery.cats.search(q, size=CATS_SUGGESTED)
    return call.screen("identify/found", cats=listing.cats, total=listing.total)


@action(Permission.IDENTIFY, slow=True)
def choose_cat(call: Call, sighting: int, box: str, batch: list[str]) -> Reply:
    """Of several cats in a photo, this is the one that the visit is about. A flagged cat keeps its visit."""
    uploading = call.gallery.uploading
    if uploading.would_move_flag(call.gallery.sightings.get([sighting])[0], Box.parse(box)):
        return other_cat(call, sighting, box, batch)
    return call.notice("Saved.", uploading.rebox(sighting, Box.parse(box), call.person))


@action(Permission.IDENTIFY)
def date_today(call: Call, sighting: list[int]) -> Reply:
    return call.notice("Saved.", call.gallery.circumstances.date_today(sighting, call.person, call.tapped_at))


@action(Permission.IDENTIFY, slow=True)
def other_cat(call: Call, sighting: int, box: str, batch: list[str]) -> Reply:
    second = call.gallery.uploading.add_second_cat(sighting, Box.parse(box), call.person)
    return Reply(go=_turning_to(batch, sighting, second))
