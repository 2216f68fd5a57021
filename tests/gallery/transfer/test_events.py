"""Events through a table."""

from gallery.catalogue.events import EventKind
from gallery.store.roles import OPERATOR
from tests.support.galleries import enrol, find, happen
from tests.support.importing import exported_rows, remarks, run, write_csv


def history(gallery, name):
    events = gallery.timeline.of_cat(find(gallery, name))
    return [(event.kind, event.day, event.note, event.left_colony) for event in events]


def test_the_round_trip_keeps_every_event_and_a_second_import_adds_none(gallery, opened, tmp_path, monkeypatch):
    monkeypatch.setattr("gallery.transfer.event_cells.LONGEST_CELL", 200)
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
