"""Which unnamed visits a young gallery's whitening learns from. A visit's photos show how one cat varies."""

from gallery.gallery import Gallery
from gallery.store.history.changes import changed_sightings
from reid_core.matching.starter import starter_of
from reid_core.networks.backbones import Backbone
from trainer.evaluation.folds import FEWEST_CATS

FEWEST_NEW_VISITS = 10  # that start a run
MOST_PHOTOS = 2000  # leaves room for the named photos in the whitening's sample
MOST_PHOTOS_A_VISIT = 10


def teaching_visits(gallery: Gallery, backbone: Backbone) -> list[list[int]]:
    """The sightings of each, the newest visit first. There are none once the gallery has a judge of its own.

    Under such a judge they match more strangers (docs/figures.md). So no fold or report ever meets them either.
    """
    if starter_of(backbone) is None or gallery.features.count_named_cats() >= FEWEST_CATS:
        return []
    return gallery.features.unnamed_visits(backbone)


def teaching_sightings(gallery: Gallery, backbone: Backbone) -> list[int]:
    """Evenly spaced photos of the newest visits."""
    chosen: list[int] = []
    for visit in teaching_visits(gallery, backbone):
        count = min(len(visit), MOST_PHOTOS_A_VISIT)
        if len(chosen) + count > MOST_PHOTOS:
            break
        chosen += [visit[place * len(visit) // count] for place in range(count)]
    return chosen


def has_new_teaching_visits(gallery: Gallery, earlier_mark: int) -> bool:
    """They must also have doubled, so that a camera whose visits nobody names does not fill the disk with heads."""
    visits = teaching_visits(gallery, gallery.models.live().backbone)
    if not visits:
        return False
    changed = changed_sightings(gallery.record, earlier_mark)
    new = sum(not changed.isdisjoint(visit) for visit in visits)
    return new >= max(FEWEST_NEW_VISITS, len(visits) - new)
