"""A cat's events, the disputes among them, and a colony's trapping day."""

from gallery.catalogue.care.events import EventKind
from gallery.catalogue.care.trapping_day import trapping_day
from gallery.catalogue.cats import Show
from gallery.catalogue.visits.occasions import photos_around
from gallery.store.roles import Permission
from nabi.web.handlers import Call, Reply, action, page

DISPUTED_SHOWN = 10


@action(Permission.IDENTIFY)
def tap_event(call: Call, cat: int, kind: EventKind, round_of: int | None = None) -> Reply:
    """`round_of` is the colony whose faces Home showed, which it will show again."""
    call.gallery.clock.adopt(call.fields.get("_zone", ""))
    change = call.gallery.timeline.tap(cat, kind, call.person, call.tapped_at)
    if any(colony.id == round_of for colony in call.gallery.colonies.all()):
        call.gallery.people.remember_colony(call.person, round_of)
    return call.notice("{subject}: {kind}.", change, kind=call.texts.label(kind))


@action(Permission.CURATE)
def add_event(call: Call, cat: int, kind: EventKind, day: str = "", note: str = "") -> Reply:
    change = call.gallery.timeline.add(cat, kind, day, call.person, note)
    return call.notice("{subject}: {kind}.", change, kind=call.texts.label(kind))


@action(Permission.CURATE)
def move_cat(call: Call, cat: int, colony_id: str = "", day: str = "") -> Reply:
    return call.notice("Saved.", call.gallery.timeline.move(cat, colony_id, day, call.person))


@action(Permission.IDENTIFY)
def correct_event(call: Call, event: int, day: str = "", note: str = "") -> Reply:
    return call.notice("Saved.", call.gallery.timeline.correct(event, day, note, call.person))


@action(Permission.IDENTIFY)
def remove_event(call: Call, event: int) -> Reply:
    return call.notice("Saved.", call.gallery.timeline.remove(event, call.person))


@page(Permission.IDENTIFY)
def trapping(call: Call, id: int, paper: bool = False) -> Reply:
    gallery = call.gallery
    name = gallery.colonies.name_of(id)
    today = gallery.clock.now().date()
    sections = trapping_day(gallery.cats.search(colony=id, show=Show.IN_THE_STREET).cats, today)
    views = gallery.different_views([cat for cats in sections.values() for cat in cats]) if paper else None
    probable = gallery.guesses.last_probably_seen()
    return call.screen(
        "colonies/trapping", id=id, name=name, sections=sections, views=views, today=today, probable=probable
    )


@page(Permission.CURATE)
def disputes(call: Call, cat: int | None = None) -> Reply:
    """The cats whose evidence disagrees, or one of them."""
    gallery = call.gallery
    ids = [cat_id for cat_id in gallery.cats.disputed() if cat in (None, cat_id)]
    shown = [(one, gallery.sightings.of_cat(one.id)) for one in gallery.cats.by_id(ids[:DISPUTED_SHOWN]).values()]
    return call.screen("review/disputes", shown=shown, total=len(ids), around=photos_around)
