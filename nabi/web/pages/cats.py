"""Cats: the grid, the list to print, a cat's page, and the list that a phone keeps for when there is no signal."""

from gallery.catalogue.care.events import DEPARTURES, MEDICAL, EventKind
from gallery.catalogue.cats import Show
from gallery.catalogue.visits.occasions import occasions_of
from gallery.store.roles import Permission
from nabi.web.handlers import Call, Reply, page
from nabi.web.pages.paging import has_next_page, one_page
from nabi.web.report_scope import colony_names

CATS_A_PAGE = 24
VISITS_A_PAGE = 12
PHOTOS_A_PAGE = 60
OFFERED_KINDS = (
    *(EventKind.SEEN, EventKind.TRAPPED, EventKind.CLINIC, *MEDICAL, EventKind.RELEASED),
    *(EventKind.INTACT, EventKind.UNVACCINATED, *DEPARTURES, EventKind.PRESENT),
)

MOST_KEPT = 300  # each costs the phone a thumbnail


@page(Permission.IDENTIFY)
def cats(call: Call, q: str = "", colony: int | None = None, show: Show = Show.ALL, page: int = 0) -> Reply:
    gallery = call.gallery
    listing = gallery.cats.search(q, colony, show, page, CATS_A_PAGE)
    more = has_next_page(listing.total, page, CATS_A_PAGE)
    filters = {"q": q, "colony": colony, "show": show}
    colonies = gallery.colonies.all()
    return call.screen(
        "cats/cats",
        listing=listing,
        filters=filters,
        colonies=colonies,
        shows=Show,
        page=page,
        more=more,
        probable=gallery.guesses.last_probably_seen(),
    )


@page(Permission.IDENTIFY)
def printout(call: Call, q: str = "", colony: int | None = None, show: Show = Show.ALL) -> Reply:
    gallery = call.gallery
    cats = gallery.cats.search(q, colony, show).cats
    return call.screen(
        "cats/printout",
        cats=cats,
        views=gallery.different_views(cats),
        show=show,
        q=q,
        colony=colony_names(gallery, call.texts, [colony])[colony] if colony is not None else None,
        today=gallery.clock.now().date(),
    )


@page(Permission.IDENTIFY)
def cat(call: Call, id: int, page: int = 0) -> Reply:
    gallery = call.gallery
    the_cat = gallery.cats.get(id)
    all_occasions = occasions_of(gallery.sightings.of_cat(the_cat.id))
    occasions = one_page(all_occasions, page, VISITS_A_PAGE)
    events = gallery.timeline.of_cat(the_cat.id)[::-1]
    return call.screen(
        "cats/cat",
        events=[event for event in events if event.kind != EventKind.SEEN],
        seen=[event for event in events if event.kind == EventKind.SEEN],
        kinds=OFFERED_KINDS,
        colonies=gallery.colonies.all(),
        today=gallery.clock.now().date(),
        cat=the_cat,
        views=gallery.different_views([the_cat])[the_cat.id],
        injuries=gallery.visits.existing(the_cat.injuries),
        needs=gallery.attention.of_cats([the_cat.id]),
        occasions=occasions,
        conversations=gallery.visits.conversations({s.visit_id for occasion in occasions for s in occasion}),
        page=page,
        more=has_next_page(len(all_occasions), page, VISITS_A_PAGE),
        offers=gallery.inbox.offers(the_cat.id),
        probable=gallery.guesses.last_probably_seen(),  # after the offers, which renew this cat's guesses
    )


@page(Permission.IDENTIFY)
def photos(call: Call, id: int, page: int = 0) -> Reply:
    """All of a cat's photos, of which its own page shows only the first few of each occasion."""
    the_cat = call.gallery.cats.get(id)
    sightings = one_page(call.gallery.sightings.of_cat(the_cat.id), page, PHOTOS_A_PAGE)
    more = has_next_page(the_cat.sightings, page, PHOTOS_A_PAGE)
    return call.screen("cats/photos", cat=the_cat, sightings=sightings, page=page, more=more)


@page(Permission.IDENTIFY)
def kept_cats(call: Call) -> Reply:
    """Those of the person's colonies, and those of no colony. Someone with no colony yet gets all."""
    own = call.gallery.sightings.colonies_of(call.person.id)
    cats = call.gallery.cats.search(show=Show.IN_THE_STREET).cats
    if own:
        cats = [cat for cat in cats if cat.colony_id is None or cat.colony_id in own]
    return call.screen("cats/kept_cats", cats=cats[:MOST_KEPT], total=len(cats))
