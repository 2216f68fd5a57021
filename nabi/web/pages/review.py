"""Review: the curators' queues of unnamed visits, frames with no cat, questions and likely faults."""

from gallery.recognition.review.faults import QUEUE
from gallery.store.roles import Permission
from nabi.web.forms import ids_in
from nabi.web.handlers import Call, Reply, action, page
from nabi.web.pages.paging import has_next_page, one_page
from nabi.web.rendering import address

FRAMES_A_PAGE = 500

VISITS_A_PAGE = 24


@page(Permission.CURATE)
def review(call: Call, skipped: list[str], colony: int | None = None) -> Reply:
    gallery = call.gallery
    return call.screen(
        "review/pending",
        inbox=gallery.inbox.page(colony, [one for text in skipped for one in ids_in(text)]),
        spare_name=gallery.cats.spare_name(call.texts("Cat")),
        roster=gallery.cats.names_without_photos(),
        colonies=gallery.colonies.all(),
        colony=colony,
    )


@page(Permission.CURATE)
def empty_frames(call: Call, page: int = 0) -> Reply:
    frames = call.gallery.inbox.empty_frames()
    shown = one_page(frames, page, FRAMES_A_PAGE)
    more = has_next_page(len(frames), page, FRAMES_A_PAGE)
    return call.screen("review/empty_frames", shown=shown, frames=frames, page=page, more=more)


def _ticked_and_not(call: Call, cat_id: int | None = None) -> tuple[list[int], list[int]]:
    """The photos that go with this cat, and those that came ticked and are no longer.

    `sighting` and `shown` are of a group's first visit, and `group` and `proposed` of its others. Those go only with
    the cat that they were `offered_as`, and a stranger's with any.
    """
    goes_along = call.fields.get("offered_as", "") in ("", str(cat_id))

    def ids(of_first: str, of_others: str) -> list[int]:
        texts = call.form.get(of_first, []) + (call.form.get(of_others, []) if goes_along else [])
        return [sighting_id for text in texts for sighting_id in ids_in(text)]

    ticked = ids("sighting", "group")
    return ticked, [one for one in ids("shown", "proposed") if one not in ticked]


@action(Permission.IDENTIFY)
def name_offered(call: Call, cat: int) -> Reply:
    ticked, declined = _ticked_and_not(call, cat)
    return call.notice("Saved: {subject}", call.gallery.labelling.name(ticked, cat, call.person, declined))


@action(Permission.CURATE)
def name_group(call: Call, name: str = "") -> Reply:
    """As a new cat, which gets a number if no name was typed."""
    name = name.strip() or call.gallery.cats.spare_name(call.texts("Cat"))
    ticked, declined = _ticked_and_not(call)
    return call.notice(
        "Saved: {subject}", call.gallery.labelling.name_new(ticked, name, call.person, declined=declined)
    )


@action(Permission.CURATE)
def remove_group(call: Call) -> Reply:
    return call.notice("Removed.", call.gallery.labelling.remove(_ticked_and_not(call)[0], call.person))


@action(Permission.CURATE, slow=True)
def sort_pending(call: Call) -> Reply:
    return call.notice("Grouped into visits.", call.gallery.sorting.sort_all(call.person))


@action(Permission.CURATE)
def sift(call: Call, sighting: list[int], shown: str, up_to: int = 0) -> Reply:
    """The unticked frames show a cat. With `up_to`, the frames on other pages go too, as far as that id."""
    on_page = set(ids_in(shown))
    elsewhere = [frame for frame in call.gallery.inbox.empty_frames() if frame <= up_to and frame not in on_page]
    change = call.gallery.labelling.sift([*sighting, *elsewhere], sorted(on_page - set(sighting)), call.person)
    return call.notice(
        "Frames removed: {subject}.",
        change,
        go=address("empty_frames" if call.gallery.inbox.empty_frames() else "review"),
    )


@page(Permission.CURATE)
def questions(call: Call, page: int = 0) -> Reply:
    waiting = call.gallery.visits.waiting()
    visits = call.gallery.visits.existing(one_page(waiting, page, VISITS_A_PAGE))
    return call.screen(
        "review/questions", visits=visits, page=page, more=has_next_page(len(waiting), page, VISITS_A_PAGE)
    )


@page(Permission.CURATE)
def duplicates(call: Call) -> Reply:
    gallery = call.gallery
    found = gallery.review.duplicates()
    pairs = [(pair, gallery.curation.preview_merge(pair.cat.id, pair.other.id)) for pair in found.pairs]
    return call.screen("review/duplicates", pairs=pairs, total=found.total, photos=gallery.sightings.newest_of)


@page(Permission.CURATE)
def suspects(call: Call) -> Reply:
    gallery = call.gallery
    return call.screen(
        "review/suspects", suspects=gallery.review.suspects(), most=QUEUE, photos=gallery.sightings.newest_of
    )


@page(Permission.CURATE)
def divided(call: Call) -> Reply:
    return call.screen("review/divided", cats=call.gallery.review.divided(), most=QUEUE)


@action(Permission.CURATE)
def reply(call: Call, visit: int, text: str = "", leaves_open: bool = False) -> Reply:
    return call.notice("Saved.", call.gallery.conversations.answer(visit, text, call.person, leaves_open=leaves_open))


@action(Permission.CURATE)
def tell_apart(call: Call, source: int, into: int) -> Reply:
    return call.notice("Saved.", call.gallery.curation.tell_apart(source, into, call.person))


@action(Permission.CURATE)
def vouch(call: Call, sighting: list[int]) -> Reply:
    return call.notice("Saved.", call.gallery.labelling.vouch(sighting, call.person))
