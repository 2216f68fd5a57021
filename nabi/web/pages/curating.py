"""What curators do to cats and colonies."""

from gallery.catalogue.curation import facts
from gallery.store.roles import Permission
from nabi.web.handlers import Call, Reply, action, page
from nabi.web.texts import address

PHOTOS_SHOWN = 6


@page(Permission.CURATE)
def edit(call: Call, id: int) -> Reply:
    return call.screen("edit", cat=call.gallery.cats.get(id), colonies=call.gallery.colonies.all())


@action(Permission.CURATE)
def save_cat(call: Call, cat: int) -> Reply:
    """The page sends only the fields that were changed, so a stale tab overwrites nothing else."""
    return call.notice("saved", call.gallery.curation.edit(cat, call.fields, call.person), go=address("cat", id=cat))


@action(Permission.CURATE)
def set_cover(call: Call, sighting: int) -> Reply:
    return call.notice("saved", call.gallery.curation.set_cover(sighting, call.person))


@action(Permission.CURATE)
def delete_cat(call: Call, cat: int) -> Reply:
    return call.notice("deleted", call.gallery.curation.delete(cat, call.person), go=address("cats"))


@page(Permission.CURATE)
def merge(call: Call, id: int, cat: int, queue: bool = False) -> Reply:
    preview = call.gallery.curation.preview_merge(id, cat)
    sides = [
        (c, facts(c), call.gallery.sightings.of_cat(c.id)[:PHOTOS_SHOWN]) for c in (preview.source, preview.target)
    ]
    return call.screen("merge", preview=preview, sides=sides, queue=queue)


@action(Permission.CURATE)
def merge_cats(call: Call, source: int, into: int, queue: bool = False, stay: bool = False) -> Reply:
    keep = {
        key.removeprefix("keep_"): int(v) for key, v in call.fields.items() if key.startswith("keep_") and v.isdecimal()
    }
    change = call.gallery.curation.merge(source, into, call.person, keep)
    return call.notice(
        "merged", change, go=None if stay else address("duplicates") if queue else address("cat", id=into)
    )


@page(Permission.CURATE)
def split(call: Call, id: int) -> Reply:
    gallery = call.gallery
    cat = gallery.cats.get(id)
    return call.screen("split", cat=cat, clusters=gallery.review.clusters(cat.id))


@action(Permission.CURATE)
def add_colony(call: Call, name: str) -> Reply:
    return call.notice("saved", call.gallery.colonies.add(name, call.person))


@action(Permission.CURATE)
def rename_colony(call: Call, colony: int, name: str) -> Reply:
    return call.notice("saved", call.gallery.colonies.rename(colony, name, call.person))


@action(Permission.CURATE)
def merge_colonies(call: Call, colony: int, into: int) -> Reply:
    return call.notice("merged", call.gallery.colonies.merge(colony, into, call.person))
