"""The cats that a person's phone keeps for when there is no signal."""

from gallery.catalogue.cats import Show
from gallery.store.roles import Permission
from nabi.web.handlers import Call, Reply, page

MOST_KEPT = 300  # each costs the phone a thumbnail


@page(Permission.IDENTIFY)
def kept_cats(call: Call) -> Reply:
    """Those of the person's colonies, and those of no colony. Someone with no colony yet gets all."""
    own = call.gallery.sightings.colonies_of(call.person.id)
    cats = call.gallery.cats.search(show=Show.IN_THE_STREET).cats
    if own:
        cats = [cat for cat in cats if cat.colony_id is None or cat.colony_id in own]
    return call.screen("kept_cats", cats=cats[:MOST_KEPT], total=len(cats))
