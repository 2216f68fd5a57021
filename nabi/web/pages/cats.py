"""Cats: the grid, the list to print, a cat's page, and the colonies."""

from gallery.catalogue.cats import REGULAR_DAYS, Show
from gallery.catalogue.occasions import occasions_of
from gallery.store.roles import Permission
from nabi.web.handlers import Call, Reply, page
from nabi.web.paging import has_next_page, one_page

CATS_A_PAGE = 24
VISITS_A_PAGE = 12
PHOTOS_A_PAGE = 60


@page(Permission.IDENTIFY)
def cats(call: Call, q: str = "", colony: int | None = None, show: Show = Show.ALL, page: int = 0) -> Reply:
    gallery = call.gallery
    listing = gallery.cats.search(q, colony, show, page, CATS_A_PAGE)
    more = has_next_page(listing.total, page, CATS_A_PAGE)
    filters = {"q": q, "colony": colony, "show": show}
    colonies = gallery.colonies.all()
    return call.screen("cats", listing=listing, filters=filters, colonies=colonies, shows=Show, page=page, more=more)


@page(Permission.IDENTIFY)
def printout(call: Call, q: str = "", colony: int | None = None, show: Show = Show.ALL) -> Reply:
    listing = call.gallery.cats.search(q, colony, show)
    return call.screen("printout", cats=listing.cats, show=show)


@page(Permission.IDENTIFY)
def cat(call: Call, id: int, page: int = 0) -> Reply:
    gallery = call.gallery
    the_cat = gallery.cats.get(id)
    all_occasions = occasions_of(gallery.sightings.of_cat(the_cat.id))
    occasions = one_page(all_occasions, page, VISITS_A_PAGE)
    return call.screen(
        "cat",
        cat=the_cat,
        occasions=occasions,
        conversations=gallery.visits.conversations({s.visit_id for occasion in occasions for s in occasion}),
        page=page,
        more=has_next_page(len(all_occasions), page, VISITS_A_PAGE),
        offers=gallery.inbox.offers(the_cat.id),
    )


@page(Permission.IDENTIFY)
def photos(call: Call, id: int, page: int = 0) -> Reply:
    """All of a cat's photos, of which its own page shows only the first few of each occasion."""
    the_cat = call.gallery.cats.get(id)
    sightings = one_page(call.gallery.sightings.of_cat(the_cat.id), page, PHOTOS_A_PAGE)
    more = has_next_page(the_cat.sightings, page, PHOTOS_A_PAGE)
    return call.screen("photos", cat=the_cat, sightings=sightings, page=page, more=more)


@page(Permission.IDENTIFY)
def colonies(call: Call) -> Reply:
    colonies = call.gallery.colonies
    return call.screen("colonies", colonies=colonies.all(), headcounts=colonies.headcounts())


@page(Permission.IDENTIFY)
def colony(call: Call, id: int) -> Reply:
    gallery = call.gallery
    return call.screen(
        "colony",
        id=id,
        name=gallery.colonies.name_of(id),
        count=gallery.colonies.headcounts()[id],
        regulars=gallery.cats.regulars(id, CATS_A_PAGE),
        days=REGULAR_DAYS,
    )
