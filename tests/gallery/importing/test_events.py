"""Events through a table."""

import pytest

from gallery.catalogue.care.events import EventKind
from gallery.store.roles import OPERATOR
from gallery.store.settings import write_settings
from tests.support.galleries import enrol, find, happen
from tests.support.importing import exported_rows, planned, remarks, run, write_csv


def history(gallery, name):
    events = gallery.timeline.of_cat(find(gallery, name))
    return [(event.kind, event.day, event.note, event.left_colony) for event in events]


def test_the_round_trip_keeps_every_event_and_a_second_import_adds_none(gallery, opened, tmp_path, monkeypatch):
    monkeypatch.setattr("gallery.importing.exported_cells.LONGEST_CELL", 200)
    tom = enrol(gallery, "Tom", 10, colony="Park", neutered="no", status="present")
    happen(gallery, tom, "trapped 2025-03-01, neutered 2025-03, vaccinated 2024, vaccinated 2025, missing 2026-01")
    happen(gallery, tom, "seen 2026-03-01, seen 2026-03-02, adopted 2026-04")
    gallery.timeline.add(tom, EventKind.TREATED, "", OPERATOR, '=cmd "눈"\n2회')
    gallery.colonies.add("Dock", OPERATOR)
    gallery.timeline.move(tom, str(gallery.colonies.find("Dock")), "2025-06", OPERATOR)
    gallery.export(tmp_path / "out.zip")
    other = opened("other")
    for _ in range(2):
        assert not remarks(run(other, tmp_path / "out.zip"))
        assert history(other, "Tom") == history(gallery, "Tom")
    assert other.cats.get(find(other, "Tom")).details == gallery.cats.get(tom).details
    assert run(gallery, tmp_path / "out.zip").change_id is None


def test_plain_columns_become_events_and_are_all_that_an_export_then_needs(gallery, tmp_path):
    enrol(gallery, "Tom", 10, neutered_on="2025-03", vaccinated="no", status="adopted")
    assert {event[:2] for event in history(gallery, "Tom")} == {
        ("neutered", "2025-03"),
        ("unvaccinated", None),
        ("adopted", None),
    }
    gallery.export(tmp_path / "out.zip")
    assert {(row["neutered"], row["events"]) for row in exported_rows(tmp_path / "out.zip")} == {("yes", "")}


def test_a_later_table_dates_a_known_neutering_and_adds_a_booster(gallery, tmp_path):
    enrol(gallery, "Tom", 10, neutered="yes", vaccinated_on="2024-01-01")
    table = write_csv(tmp_path / "in.csv", {"cat": "Tom", "neutered_on": "2023", "vaccinated_on": "2025-01-01"})
    run(gallery, table)
    assert [event[:2] for event in history(gallery, "Tom")] == [
        ("neutered", "2023"),
        ("vaccinated", "2024-01-01"),
        ("vaccinated", "2025-01-01"),
    ]


def test_an_events_cell_that_was_spoilt_is_kept_as_a_note(gallery, tmp_path):
    report = run(gallery, write_csv(tmp_path / "in.csv", {"cat": "Tom", "events": "hit by a car"}))
    assert "not as an export writes them" in remarks(report)
    assert gallery.cats.get(find(gallery, "Tom")).details.notes == "events: hit by a car"


def test_an_older_export_brings_back_no_event_that_was_corrected_or_removed(gallery, tmp_path):
    tom = enrol(gallery, "Tom", 10)
    happen(gallery, tom, "vaccinated 2024-01-01, died 2025-01-01")
    gallery.export(tmp_path / "out.zip")
    vaccination, death = gallery.timeline.of_cat(tom)
    gallery.timeline.correct(vaccination.id, "2024-02-02", "", OPERATOR)
    gallery.timeline.remove(death.id, OPERATOR)
    report = run(gallery, tmp_path / "out.zip")
    assert history(gallery, "Tom") == [("vaccinated", "2024-02-02", None, None)]
    assert "None" not in remarks(report)


def test_the_plan_names_a_cat_that_would_gain_only_an_event(gallery, tmp_path):
    def gaining(table):
        return [change.cat.name for change in planned(gallery, table).changed_cats]

    enrol(gallery, "Tom", 10, vaccinated_on="2024-01-01")
    for cells in ({"vaccinated_on": "2025-01-01"}, {"events": '[{"kind": "treated", "day": "2025"}]'}):
        table = write_csv(tmp_path / "in.csv", {"cat": "Tom", **cells})
        assert gaining(table) == ["Tom"]
        run(gallery, table)
        assert gaining(table) == []


def test_a_rosters_dates_of_trapping_release_adoption_and_death_become_events(gallery, tmp_path):
    table = write_csv(
        tmp_path / "in.csv",
        {"cat": "Tom", "포획일": "2025.3.1", "방사일": "2025.3.4", "입양일": "2025년 6월", "상태": "입양"},
        {"cat": "Bo", "포획일": "2025.3.1", "방사일": "미정"},
        {"cat": "Eve", "Date of death": "2024"},
    )
    for _ in range(2):
        run(gallery, table)
        assert {name: [event[:2] for event in history(gallery, name)] for name in ("Tom", "Bo", "Eve")} == {
            "Tom": [("trapped", "2025-03-01"), ("released", "2025-03-04"), ("adopted", "2025-06")],
            "Bo": [],
            "Eve": [("died", "2024")],
        }


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_today_in_a_roster_is_the_groups_day_and_not_the_servers(gallery, tmp_path, zone):
    write_settings(gallery.record, time_zone=zone)
    today = gallery.clock.now().date().isoformat()
    run(gallery, write_csv(tmp_path / "in.csv", {"cat": "Tom", "중성화": today}))
    assert history(gallery, "Tom") == [("neutered", today, None, None)]


@pytest.mark.parametrize("cells", [{"neutered": "yes"}, {"status": "dead"}, {"vaccinated": "no"}])
def test_the_same_roster_brings_back_no_undated_event_that_was_removed_and_says_so(gallery, tmp_path, cells):
    table = write_csv(tmp_path / "in.csv", {"cat": "Tom", **cells})
    run(gallery, table)
    (event,) = gallery.timeline.of_cat(find(gallery, "Tom"))
    gallery.timeline.remove(event.id, OPERATOR)
    assert "stays removed" in remarks(run(gallery, table))
    assert history(gallery, "Tom") == []


@pytest.mark.parametrize(
    ("cells", "kept"), [({"neutered": "yes", "ear_tip": "left"}, 1), ({"neutered_on": "2025", "neutered": "yes"}, 0)]
)
def test_the_plan_says_which_details_a_cat_would_keep(gallery, tmp_path, cells, kept):
    enrol(gallery, "Tom", 10, neutered="no", ear_tip="none")
    table = write_csv(tmp_path / "in.csv", {"cat": "Tom", **cells})
    preview = planned(gallery, table)
    assert remarks(preview).count("keeps its") == kept
    assert remarks(preview) == remarks(run(gallery, table))


def test_the_note_of_a_cats_only_event_is_exported(gallery, round_trip):
    gallery.timeline.add(enrol(gallery, "Tom", 10), EventKind.NEUTERED, "2025", OPERATOR, "at the clinic")
    assert history(round_trip(), "Tom") == [("neutered", "2025", "at the clinic", None)]
