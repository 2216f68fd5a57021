"""What curators do to cats and colonies."""

from gallery.catalogue.curation import facts
from gallery.catalogue.details import STORED_DETAILS
from gallery.store.roles import Permission
from nabi.web.handlers import Call, Reply, action, page
from nabi.web.rendering import address

PHOTOS_SHOWN = 6
KEEP_PREFIX = "keep_"


@page(Permission.CURATE)
def edit(call: Call, id: int) -> Reply:
    cat, colonies = call.gallery.cats.get(id), call.gallery.colonies.all()
    return call.screen("cats/edit", cat=cat, colonies=colonies, STORED_DETAILS=STORED_DETAILS)


@action(Permission.CURATE)
def save_cat(call: Call, cat: int) -> Reply:
    """The page sends only the fields that were changed, so a stale tab overwrites nothing else."""
    change = call.gallery.curation.edit(cat, call.fields, call.person)
    return call.notice("Saved.", change, go=address("cat", id=cat))


@action(Permission.CURATE)
def set_cover(call: Call, sighting: int) -> Reply:
    return call.notice("Saved.", call.gallery.curation.set_cover(sighting, call.person))


@action(Permission.CURATE)
def delete_cat(call: Call, cat: int) -> Reply:
    return call.notice("Deleted {subject}.", call.gallery.curation.delete(cat, call.person), go=address("cats"))


@page(Permission.CURATE)
def merge(call: Call, id: int, cat: int, queue: bool = False) -> Reply:
    gallery = call.gallery
    preview = gallery.curation.preview_merge(id, cat)
    sides = []
    for side in (preview.source, preview.target):
        photos = gallery.sightings.of_cat(side.id)[:PHOTOS_SHOWN]
        sides.append((side, facts(side), photos))
    return call.screen("cats/merge", preview=preview, sides=sides, queue=queue)


@action(Permission.CURATE)
def merge_cats(call: Call, source: int, into: int, queue: bool = False, stay: bool = False) -> Reply:
    change = call.gallery.curation.merge(source, into, call.person, _kept_facts(call))
    if stay:
        return call.notice("Merged: {subject}", change)
    return call.notice("Merged: {subject}", change, go=address("duplicates") if queue else address("cat", id=into))


def _kept_facts(call: Call) -> dict[str, int]:
    """Where the two cats disagree, a field such as keep_sex=12 says whose value stays."""
    kept = {}
    for field, cat_id in call.fields.items():
        if field.startswith(KEEP_PREFIX) and cat_id.isdecimal():
            kept[field.removeprefix(KEEP_PREFIX)] = int(cat_id)
    return kept


@page(Permission.CURATE)
def split(call: Call, id: int, in_two: bool = False) -> Reply:
    gallery = call.gallery
    cat = gallery.cats.get(id)
    clusters = gallery.review.clusters(cat.id, in_two=in_two)
    offered = sum(len(visit) for cluster in clusters for visit in cluster)
    return call.screen(
        "cats/split", cat=cat, clusters=clusters, offered=offered, events=gallery.timeline.of_cat(cat.id)
    )


@action(Permission.CURATE)
def add_colony(call: Call, name: str) -> Reply:
    return call.notice("Saved.", call.gallery.colonies.add(name, call.person))


@action(Permission.CURATE)
def rename_colony(call: Call, colony: int, name: str) -> Reply:
    return call.notice("Saved.", call.gallery.colonies.rename(colony, name, call.person))


@action(Permission.CURATE)
def merge_colonies(call: Call, colony: int, into: int) -> Reply:
    return call.notice("Merged: {subject}", call.gallery.colonies.merge(colony, into, call.person))
