from collections import Counter
from functools import partial

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gallery.importing.choices import NOTHING_CHOSEN, Choices
from gallery.importing.photos import Looks
from gallery.importing.sources import Item, Source
from gallery.store.roles import OPERATOR
from reid_core.errors import NabiError
from tests.support.clips import clip
from tests.support.drawn import photo
from tests.support.galleries import enrol, find, ids_of
from tests.support.importing import all_cats, run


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


def import_as_previewed(gallery, source, choices=NOTHING_CHOSEN):
    version = gallery.version()
    colonies = {colony.name for colony in gallery.colonies.all()}
    photos = Counter({cat.id: cat.sightings for cat in all_cats(gallery)})
    plan = gallery.plan_import(source, choices)
    assert gallery.version() == version
    report = gallery.apply_plan(plan)
    counts = (len(plan.added), plan.known, plan.counts["stays_deleted"], plan.counts["details_only"])
    assert counts == (report.added, report.known, report.stayed_deleted, report.details_only)
    assert causes(plan.skipped) == causes(report.skipped)
    for changes, cats in ((plan.new_cats, report.cats_made), (plan.changed_cats, report.cats_added_to)):
        shown = [(c.cat.name, c.home or c.cat.home, len(c.photos), c.details, c.neutering) for c in changes]
        got = [(c.name, c.colony or "", c.sightings - photos[c.id], c.details, c.care.neutering) for c in cats]
        assert Counter(shown) == Counter(got)
    assert set(plan.new_colonies) == {colony.name for colony in gallery.colonies.all()} - colonies
    return plan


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
    assert (len(shown.added), shown.known, shown.counts["stays_deleted"], len(shown.skipped)) == (3, 2, 1, 3)
    assert {one.group.home for one in shown.identities.namesakes if one.in_doubt} == {"시장", "Park"}
    assert import_as_previewed(gallery, source).added == []


ROWS = st.lists(
    st.fixed_dictionaries(
        {"cat": st.sampled_from(["", "Tom", "Bo"])},
        optional={
            "file": st.sampled_from([10, 20, 30, 40, b"text"]),
            "colony": st.sampled_from(["Park", "Mill"]),
            "sex": st.sampled_from(["male", "female"]),
            "neutered": st.sampled_from(["yes", "no"]),
            "vaccinated_on": st.sampled_from(["2025-03-01", "2026"]),
            "status": st.sampled_from(["present", "dead"]),
            "cat_id": st.sampled_from(["1", "2"]),
        },
    ),
    min_size=1,
    max_size=5,
)


@settings(max_examples=80, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(first=ROWS, second=ROWS, data=st.data())
def test_the_preview_agrees_whatever_the_rows_and_the_answers(opened, tmp_path, first, second, data):
    gallery = opened(str(len(list(tmp_path.iterdir()))))
    for rows in (first, second):
        source = source_of(*rows)
        namesakes = gallery.plan_import(source).identities.namesakes
        answers = {one.group.key: data.draw(st.sampled_from(["new", *one.options])) for one in namesakes}
        import_as_previewed(
            gallery, source, Choices(colony=data.draw(st.sampled_from(["", "Mill"])), namesakes=answers)
        )


def test_the_preview_tells_new_known_and_cut_clips_and_live_photos_apart(gallery):
    live = clip(10, container="mov", tags={"com.apple.quicktime.content.identifier": "1"})
    files = {"a.jpg": photo(10), "a.mov": live, "b.mp4": clip(20), "cut.mp4": clip(30)[:900]}
    source = Source([Item(name, {}, partial(bytes, data), name) for name, data in files.items()])
    shown = gallery.plan_import(source)
    report = gallery.import_from(source)
    assert ([step.is_clip for step in shown.added], shown.ignored) == ([False, True], ["a.mov"])
    assert (shown.ignored, causes(shown.skipped)) == (report.ignored, causes(report.skipped))
    assert gallery.plan_import(source).known == gallery.import_from(source).known == 2


def test_a_namesake_is_the_cat_that_a_person_says(gallery):
    tom = enrol(gallery, "Tom", 1, colony="Park")
    source = source_of(*({"file": 10 * n, "cat": "Tom", "colony": c} for n, c in enumerate(["Park", "A", "B", "C"], 1)))
    keys = {one.group.home: one.group.key for one in gallery.plan_import(source).identities.namesakes}
    park, a, b, c = (keys[home] for home in ("Park", "A", "B", "C"))
    answers = {park: "new", a: f"cat:{tom}", b: f"rows:{c}", c: f"rows:{b}"}
    import_as_previewed(gallery, source, Choices(namesakes=answers))
    assert (len(ids_of(gallery, tom)), sorted(cat.sightings for cat in all_cats(gallery))) == (3, [1, 2, 3])


def test_a_chosen_colony_fills_in_and_makes_no_namesake(gallery):
    enrol(gallery, "Tom", 1, colony="Park")
    source = source_of({"file": 10, "cat": "Tom"}, {"file": 20, "cat": "Bo"}, {"file": 30, "colony": "Park"})
    import_as_previewed(gallery, source, Choices(colony="Mill"))
    assert [gallery.cats.get(find(gallery, name)).colony for name in ("Tom", "Bo")] == ["Park", "Mill"]
    assert Counter(one.colony for one in gallery.sightings.all()) == {"Park": 3, "Mill": 2}


def test_a_plan_runs_no_network_and_is_drawn_again_without_reading_a_file(gallery, monkeypatch):
    gallery.curation.delete(enrol(gallery, "Gone", 1), OPERATOR)
    enrol(gallery, "Tom", 2)
    for network in ("load", "find", "describe"):
        monkeypatch.setattr(gallery.vision, network, lambda *_: pytest.fail("a network ran"))
    assert len(gallery.plan_import(source_of({"file": 30, "cat": "Gone"})).added) == 1
    reads = []
    source = Source([Item("a.jpg", {"cat": "Tom"}, lambda: reads.append(1) or photo(40))])
    looks = Looks()
    for _ in range(2):
        assert len(gallery.plan_import(source, looks=looks).added) == 1
    assert reads == [1]


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(rows=ROWS, random=st.randoms(use_true_random=False))
def test_neither_the_order_of_rows_nor_an_export_and_import_changes_the_cats(opened, tmp_path, rows, random):
    def cats_of(gallery):
        return Counter((cat.name, cat.colony, cat.sightings, cat.details) for cat in all_cats(gallery))

    rows = [row | {"file": 10 * place} if "file" in row else row for place, row in enumerate(rows, 1)]
    one, other, copy = (opened(str(len(list(tmp_path.iterdir())))) for _ in range(3))
    one.import_from(source_of(*rows))
    other.import_from(source_of(*random.sample(rows, len(rows))))
    assert one.import_from(source_of(*rows)).change_id is None
    one.export(one.folder / "out.zip")
    if one.cats.count():
        run(copy, one.folder / "out.zip")
    assert cats_of(one) == cats_of(other) == cats_of(copy)
    assert [cat.label for cat in all_cats(one)] == [cat.label for cat in all_cats(copy)]


def test_an_import_is_refused_while_another_runs_or_if_another_has_run_since_its_plan(gallery, opened):
    other, source = opened(), source_of({"cat": "Tom"})
    early = other.plan_import(source)

    def meanwhile(*_):
        with pytest.raises(NabiError, match="still going"):
            other.import_from(source)

    gallery.import_from(source, progress=meanwhile)
    with pytest.raises(NabiError, match="Another import has run"):
        other.apply_plan(early)
    assert gallery.cats.count() == 1
