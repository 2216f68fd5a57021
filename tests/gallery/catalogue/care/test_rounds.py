from datetime import UTC, datetime, timedelta

from gallery.catalogue.care.events import EventKind
from gallery.store.roles import OPERATOR
from tests.support.drawn import photo
from tests.support.galleries import enrol, happen, send


def seen(gallery, colony=None):
    return {face.cat.name: face.seen_by for face in gallery.rounds.today(colony).faces if face.is_seen}


def test_a_cat_is_seen_today_by_a_tap_or_a_photo_and_each_person_counts_once(gallery, person):
    ann, jun = person("Ann"), person("Jun")
    tom, bo, old = (enrol(gallery, name, coat) for coat, name in enumerate(["Tom", "Bo", "Old"], 1))
    for by in (jun, ann, ann):
        gallery.timeline.tap(tom, EventKind.SEEN, by)
    for cat, coat in ((tom, 1), (bo, 2)):
        gallery.labelling.name(send(gallery, photo(coat, shot=5), by=ann), cat, ann)
    gallery.timeline.tap(old, EventKind.SEEN, ann, datetime.now(UTC) - timedelta(days=1))
    assert seen(gallery) == {"Bo": ["Ann"], "Tom": ["Ann", "Jun"]}


def test_a_round_has_its_colonys_cats_by_name_with_the_missing_last_and_the_gone_left_out(gallery):
    for coat, (name, story) in enumerate({"Ace": "missing", "Zed": "", "Bo": "", "Gone": "adopted"}.items(), 1):
        cat = enrol(gallery, name, coat, colony="Park")
        if story:
            happen(gallery, cat, story)
    enrol(gallery, "Far", 9, colony="Dock")
    assert [face.cat.name for face in gallery.rounds.today(gallery.colonies.find("Park")).faces] == ["Bo", "Zed", "Ace"]


def test_a_round_ends_at_the_groups_own_midnight(gallery):
    gallery.change_settings(OPERATOR, time_zone="Asia/Seoul")
    end = gallery.rounds.today(None).ends_at
    assert end.astimezone(UTC).hour == 15
    assert timedelta(0) < end - datetime.now(UTC) <= timedelta(days=1)
