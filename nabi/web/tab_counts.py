"""The counts of what is waiting, as the tabs show them."""

from dataclasses import dataclass

from gallery.catalogue.visits.waiting import MOST_COUNTED, count_waiting
from gallery.gallery import Gallery
from gallery.store.roles import Permission, Person


@dataclass(frozen=True)
class TabCount:
    waiting: int
    injured: int = 0

    @property
    def shown(self) -> str:
        return f"{MOST_COUNTED}+" if self.waiting > MOST_COUNTED else str(self.waiting)


def tab_counts(gallery: Gallery, person: Person) -> dict[str, TabCount]:
    """By "tab.NAME" or "subtab.NAME", and only where something waits that this person may see."""
    own = count_waiting(gallery.record, gallery.visits, person.id)
    counts = {"tab.mine": TabCount(own.total, own.injured)}
    if person.may(Permission.CURATE):
        everyones = count_waiting(gallery.record, gallery.visits)
        disputed = len(gallery.cats.disputed())
        counts["tab.review"] = TabCount(everyones.total + disputed, everyones.injured)
        counts["subtab.disputes"] = TabCount(disputed)
        counts["subtab.review"] = TabCount(everyones.unnamed)
        counts["subtab.questions"] = TabCount(everyones.questions, everyones.injured)
    if person.may(Permission.MANAGE_PEOPLE):
        counts["tab.admin"] = counts["subtab.people"] = TabCount(len(gallery.joining.waiting(person)))
    return {name: count for name, count in counts.items() if count.waiting}
