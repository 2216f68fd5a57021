from collections import Counter
from functools import partial

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gallery.store.roles import OPERATOR
from gallery.transfer.decisions import NOTHING_DECIDED, Decisions
from gallery.transfer.looks import Looks
from gallery.transfer.sources import Item, Source
from gallery.transfer.unfinished import approve, note_end
from tests.support.clips import clip
from tests.support.drawn import photo
from tests.support.galleries import enrol, find, ids_of
from tests.support.importing import all_cats


def source_of(*rows):
    """A row's `file` is the number of a drawn cat, or bytes."""
    items = []
    for number, row in enumerate(rows):
        cells = dict(row)
        file = cells.pop("file", None)
        read = None if file is None else partial(bytes if isinstance(file, bytes) else photo, file)
        items.append(Item(f"line {number}", cells, read))
    return Source(items)


def causes(skipped):
    return [(label, str(cause)) for label, cause in skipped]


def preview(gallery, source, decisions=NOTHING_DECIDED):
    return gallery.preview_import(source, gallery.plan_import(source, decisions))


def import_as_previewed(gallery, source, decisions=NOTHING_DECIDED):
    version = gallery.version()
    colonies = {colony.name for colony in gallery.colonies.all()}
    photos = Counter({cat.id: cat.sightings for cat in all_cats(gallery)})
    plan = gallery.plan_import(source, decisions)
    shown = gallery.preview_import(source, plan)
    assert gallery.version() == version

    report = gallery.import_from(source, approved=approve(gallery.record, OPERATOR, "plan", plan))
    note_end(gallery.record)
    assert (shown.added, shown.known, shown.stays_deleted) == (report.added, report.known, report.stayed_deleted)
    assert shown.details_only == report.details_only
    assert causes(shown.left_out) == causes(report.skipped)
    made = sorted((cat.name, cat.colony or "", cat.sightings) for cat in report.cats_made)
    assert sorted((cat.name, cat.colony, cat.photos) for cat in shown.cats_made) == made
    gains = {cat.id: cat.sightings - photos[cat.id] for cat in report.cats_added_to}
    assert {cat.id: cat.photos for cat in shown.cats_added_to} == gains
    assert set(shown.colonies_made) == {colony.name for colony in gallery.colonies.all()} - colonies
    return shown


def test_the_preview_agrees_with_the_import_that_follows(gallery):
    enrol(gallery, "Tom", 1, colony="Park")
    gallery.curation.delete(enrol(gallery, "Gone", 2), OPERATOR)
    source = source_of(
        {"file": 1, "cat": "Tom"},
        {"file": 3, "cat": "Tom"},
        {"file": 2, "cat": "Gone"},
        {"file": 4, "cat": "치즈", "colony": "시장"},
        {"file": 4, "cat": "Twice"},
        {"cat": "치즈", "colony": "Park"},
        {"file": 5},
        {"file": b"%PDF", "cat": "Never", "colony": "Nowhere"},
        {"file": b""},
        {},
    )
    shown = import_as_previewed(gallery, source)
    assert (shown.added, shown.known, shown.stays_deleted, shown.unnamed, len(shown.left_out)) == (3, 2, 1, 1, 3)
    assert [one.rows.colony for one in shown.namesakes if one.in_doubt] == ["시장", "Park"]
    assert import_as_previewed(gallery, source).added == 0


ROWS = st.lists(
    st.fixed_dictionaries(
        {"cat": st.sampled_from(["", "Tom", "Bo"])},
        optional={
            "file": st.sampled_from([10, 20, 30, 40, b"text"]),
            "colony": st.sampled_from(["Park", "Mill"]),
            "sex": st.sampled_from(["male", "female"]),
        },
    ),
    min_size=1,
    max_size=5,
)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(first=ROWS, second=ROWS, data=st.data())
def test_the_preview_agrees_whatever_the_rows_and_the_answers(opened, tmp_path, first, second, data):
    gallery = opened(str(len(list(tmp_path.iterdir()))))
    for rows in (first, second):
        source = source_of(*rows)
        namesakes = preview(gallery, source).namesakes
        answers = {one.key: data.draw(st.sampled_from(["new", *one.options])) for one in namesakes}
        import_as_previewed(
            gallery, source, Decisions(colony=data.draw(st.sampled_from(["", "Mill"])), namesakes=answers)
        )


def test_the_preview_tells_new_known_and_cut_clips_and_live_photos_apart(gallery):
    live = clip(10, container="mov", tags={"com.apple.quicktime.content.identifier": "1"})
    files = {"a.jpg": photo(10), "a.mov": live, "b.mp4": clip(20), "cut.mp4": clip(30)[:900]}
    source = Source([Item(name, {}, partial(bytes, data), name) for name, data in files.items()])
    shown = preview(gallery, source)
    report = gallery.import_from(source)
    assert (shown.added, shown.clips, shown.ignored) == (2, 1, ["a.mov"])
    assert (shown.ignored, causes(shown.left_out)) == (report.ignored, causes(report.skipped))
    assert preview(gallery, source).known == gallery.import_from(source).known == 2


def test_a_namesake_is_the_cat_that_a_person_says(gallery):
    tom = enrol(gallery, "Tom", 1, colony="Park")
    source = source_of(*({"file": 10 * n, "cat": "Tom", "colony": c} for n, c in enumerate(["Park", "A", "B", "C"], 1)))
    park, a, b, c = (one.key for one in preview(gallery, source).namesakes)
    answers = {park: "new", a: f"cat:{tom}", b: f"rows:{c}", c: f"rows:{b}"}
    import_as_previewed(gallery, source, Decisions(namesakes=answers))
    assert (len(ids_of(gallery, tom)), sorted(cat.sightings for cat in all_cats(gallery))) == (3, [1, 2, 3])


def test_a_chosen_colony_fills_in_and_makes_no_namesake(gallery):
    enrol(gallery, "Tom", 1, colony="Park")
    source = source_of({"file": 10, "cat": "Tom"}, {"file": 20, "cat": "Bo"}, {"file": 30, "colony": "Park"})
    import_as_previewed(gallery, source, Decisions(colony="Mill"))
    assert [gallery.cats.get(find(gallery, name)).colony for name in ("Tom", "Bo")] == ["Park", "Mill"]
    assert Counter(one.colony for one in gallery.sightings.all()) == {"Park": 3, "Mill": 2}


def test_a_plan_runs_no_network_and_is_drawn_again_without_reading_a_file(gallery, monkeypatch):
    gallery.curation.delete(enrol(gallery, "Gone", 1), OPERATOR)
    enrol(gallery, "Tom", 2)
    for network in ("load", "find", "describe"):
        monkeypatch.setattr(gallery.vision, network, lambda *_: pytest.fail("a network ran"))
    assert preview(gallery, source_of({"file": 30, "cat": "Gone"})).added == 1
    reads = []
    source = Source([Item("a.jpg", {"cat": "Tom"}, lambda: reads.append(1) or photo(40))])
    looks = Looks()
    for _ in range(2):
        assert gallery.preview_import(source, gallery.plan_import(source, looks=looks), looks=looks).added == 1
    assert reads == [1]
