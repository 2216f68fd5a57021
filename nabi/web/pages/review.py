"""Review: the curators' queues of questions and likely faults."""

from gallery.recognition.review.faults import QUEUE
from gallery.store.roles import Permission
from nabi.web.handlers import Call, Reply, action, page
from nabi.web.paging import has_next_page, one_page

VISITS_A_PAGE = 24


@page(Permission.CURATE)
def questions(call: Call, page: int = 0) -> Reply:
    waiting = call.gallery.visits.waiting()
    visits = call.gallery.visits.existing(one_page(waiting, page, VISITS_A_PAGE))
    return call.screen("questions", visits=visits, page=page, more=has_next_page(len(waiting), page, VISITS_A_PAGE))


@page(Permission.CURATE)
def duplicates(call: Call) -> Reply:
    gallery = call.gallery
    found = gallery.review.duplicates()
    pairs = [(pair, gallery.curation.preview_merge(pair.cat.id, pair.other.id)) for pair in found.pairs]
    return call.screen("duplicates", pairs=pairs, total=found.total, photos=gallery.sightings.newest_of)


@page(Permission.CURATE)
def suspects(call: Call) -> Reply:
    gallery = call.gallery
    return call.screen("suspects", suspects=gallery.review.suspects(), most=QUEUE, photos=gallery.sightings.newest_of)


@page(Permission.CURATE)
def divided(call: Call) -> Reply:
    return call.screen("divided", cats=call.gallery.review.divided(), most=QUEUE)


@action(Permission.CURATE)
def reply(call: Call, visit: int, text: str = "") -> Reply:
    return call.notice("saved", call.gallery.conversations.answer(visit, text, call.person))


@action(Permission.CURATE)
def tell_apart(call: Call, source: int, into: int) -> Reply:
    return call.notice("saved", call.gallery.curation.tell_apart(source, into, call.person))


@action(Permission.CURATE)
def vouch(call: Call, sighting: list[int]) -> Reply:
    return call.notice("saved", call.gallery.labelling.vouch(sighting, call.person))
