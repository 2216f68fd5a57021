"""Shelters' exports and groups' rosters, with no answer from anyone. The rows are made up."""

import json
import zipfile
from datetime import date, timedelta

import pytest

from gallery.importing.choices import Choices
from gallery.importing.plan import by_cause
from gallery.store.roles import OPERATOR
from reid_core.errors import NabiError
from tests.support.clips import clip
from tests.support.drawn import photo
from tests.support.galleries import find
from tests.support.importing import about, all_cats, planned, remarks, run
from tests.support.workbooks import workbook


@pytest.fixture
def read(gallery, saved):
    """Imports a table, sees that a second import adds nothing, and gives these details of each cat by its name."""

    def read(table, *details, choices=None, name="a.csv"):
        path = saved({name: workbook({"Sheet": table}) if isinstance(table, list) else table})
        read.report = run(gallery, path, choices or Choices())
        assert (read.report.skipped, run(gallery, path, choices or Choices()).change_id) == ([], None)
        found = {cat.label: [getattr(cat.details, one) for one in details] for cat in all_cats(gallery)}
        return {name: values[0] if len(details) == 1 else tuple(values) for name, values in found.items()}

    return read


def history(gallery, name):
    return [f"{event.kind} {event.day}" for event in gallery.timeline.of_cat(find(gallery, name))]


def on_disk(gallery):
    return b"".join(path.read_bytes() for path in gallery.folder.glob("record.sqlite*")).decode(errors="ignore")


# == Columns ==


def test_unknown_columns_are_left_out_and_listed(gallery, read):
    table = "Animal Name,Found Address,latitude,Outcome Person Name\nPickle,12 Example Lane,10.123456,Pat Example\n"
    assert read(table, "notes") == {"Pickle": None}
    assert (read.report.left_out_columns, "Example" in on_disk(gallery)) == (table.split("\n")[0].split(",")[1:], False)


@pytest.mark.parametrize("header", ["Location", "colony", "Comments", "notes", "status", "Extra"])
@pytest.mark.parametrize(
    "private",
    ["12 Example Lane", "555-0100", "(212) 555-0100", "010-1234-5678", "+44 20 7946 0958", "pat@example.org",
     "37.566512, 126.978012", "예시로 123", "예시동 12-3", "101동 202호"],
)  # fmt: skip
def test_nothing_private_is_stored_whatever_its_column_is_called(gallery, read, header, private):
    read(f'name,{header}\nPickle,"{private}"\n', choices=about("a.csv", columns={"Extra": "as_notes"}))
    assert private not in on_disk(gallery)


@pytest.mark.parametrize(
    "text", ["TNR 2025-03-14", "tag 2025-0014", "4.25 kg", "2 kittens on the way", "101동 앞", "chip 985112003456789"]
)
def test_other_numbers_stay_in_a_note(read, text):
    assert read(f"name,notes\nPickle,{text}\n", "notes") == {"Pickle": text}


def test_a_note_loses_only_its_phone_unless_a_person_keeps_that(gallery, read):
    assert read("name,notes\nBo,shy; call 555-0100\n", "notes") == {"Bo": "shy; call […]"}
    assert read("name,notes\nAl,555-0100\n", "notes", choices=about("a.csv", keep_private=True))["Al"] == "555-0100"


@pytest.mark.parametrize("rows", [1, 3])
def test_a_column_of_serial_numbers_is_not_what_its_header_says(read, rows):
    table = "S/N,name,sex\n" + "".join(f"{number},Cat {number},F\n" for number in range(1, rows + 1))
    assert set(read(table, "neutered").values()) == {None}


def test_a_person_chooses_the_header_row_and_that_is_remembered(gallery, read, saved):
    legend = [["更新于 2025-03-01"], ["图例", "性别说明", "母 0", "公 1"], ["ID", "名字", "性别", "绝育"]]
    with pytest.raises(NabiError, match="no header"):
        run(gallery, saved({"a.xlsx": workbook({"Sheet": [*legend, [1, "豆包", 0, 1]]})}))
    columns = {"名字": "cat", "性别": "sex", "绝育": "neutered"}
    choices = about("a.xlsx [Sheet]", header_row=3, columns=columns, values={"性别": {"0": "female", "1": "male"}})
    read([*legend, [1, "豆包", 0, 1]], choices=choices, name="a.xlsx")
    next_month = [["四月"], *legend, [2, "芝麻", 1, 0]]
    assert read(next_month, "sex", "neutered", name="b.xlsx") == {"豆包": ("female", "yes"), "芝麻": ("male", "no")}


def test_a_table_of_too_many_columns_is_refused(gallery, saved):
    with pytest.raises(NabiError, match="at most 500 columns"):
        run(gallery, saved({"a.csv": "name" + ",x" * 16_000 + "\nTom\n"}))


def test_a_hidden_sheet_is_not_read_however_large(gallery, saved):
    def hide(book):
        book.worksheets()[1].write("A60000", "x")
        book.worksheets()[1].hide()

    report = run(gallery, saved({"a.xlsx": workbook({"cats": [["name", "sex"], ["Tom", "m"]], "calc": []}, hide)}))
    assert ([cat.name for cat in report.cats_made], "is hidden" in remarks(report)) == (["Tom"], True)


# == Values ==


@pytest.mark.parametrize(("beside", "means"), [("", None), ("no", None), ("O", "no"), ("2025-03-01", "no")])
def test_an_x_means_no_only_beside_a_yes(read, beside, means):
    assert read(f"name,Spayed/Neutered\nUno,X\nDos,{beside}\n", "neutered")["Uno"] == means


def test_an_answer_about_an_x_is_remembered_but_not_against_a_files_own_ticks(gallery, read, saved):
    (table,) = planned(gallery, saved({"a.csv": "name,TNR\nUno,X\n"})).source.tables
    assert table.columns[1].questions == ["X"]
    read("name,TNR\nUno,X\n", choices=about("a.csv", values={"TNR": {"X": "yes"}}))
    read("name,TNR\nDos,X\n")
    assert read("name,TNR\nTres,X\nAl,O\n", "neutered") == {"Uno": "yes", "Dos": "yes", "Tres": "no", "Al": "yes"}


@pytest.mark.parametrize(
    ("answer", "days", "neutered"), [("no", 1, "no"), ("no", -15, "no"), ("예정", -15, "no"), ("yes", 40, None),
                                      ("maybe", -15, None), ("", 3, None), ("", -15, "yes")],
)  # fmt: skip
def test_an_appointment_is_no_neutering(read, answer, days, neutered):
    found = read(f"name,neutered,neuter date\nTom,{answer},{date.today() + timedelta(days)}\n", "neutered")
    assert (found, bool(read.report.remarks)) == ({"Tom": neutered}, neutered != "yes")


def test_a_cat_that_is_present_is_not_adopted_by_an_old_date(read):
    assert read("name,status,date adopted\nTom,present,2024-03-01\n", "status") == {"Tom": "present"}


def test_each_column_settles_its_own_dates_or_is_asked(gallery, saved):
    files = {"a.csv": "name,neuter date,date of death\nTom,04/03/2024,05/06/2025\n"}
    path = saved(files | {"b.csv": "name,neuter date\nBo,03/25/2024\nAl,04/03/2024\n"})
    plan = planned(gallery, path)
    found = {change.cat.name: (change.details.neutered_on, change.details.status) for change in plan.new_cats}
    assert found == {"Tom": (None, "dead"), "Bo": ("2024-03-25", None), "Al": ("2024-04-03", None)}
    run(gallery, path, about("a.csv", dates={"neuter date": "day_first", "date of death": "day_first"}))
    assert history(gallery, "Tom") == ["neutered 2024-03-04", "died 2025-06-05"]


def test_october_as_a_number_is_asked_about(read):
    table = [["이름", "중성화일"], ["치즈", 2025.10], ["나비", 2025.03]]
    assert read(table, "neutered_on") == {"치즈": None, "나비": "2025-03"}
    choices = about("a.csv [Sheet]", values={"중성화일": {"2025.1": "2025-10"}})
    assert read(table, "neutered_on", choices=choices)["치즈"] == "2025-10"


def test_the_zeros_of_formulas_are_not_known(gallery, read):
    table = [["name", "colony", "neutered", "microchip"], ["Tom", "", True, 0], ["Luna", 0, 0, 0], [0], [0]]
    assert read(table, "neutered", "microchip") == {"Tom": ("yes", None), "Luna": (None, None)}
    assert gallery.colonies.all() == []


def test_shelters_words_are_understood_and_an_unknown_one_is_one_remark(read):
    rows = ["A1,Al,Spayed,6 to 12 weeks,Yes,", "A2,Bo,Neutered,2 to 4 years,,", "A3,Cy,Female,10 or more years,,"]
    rows += [f"B{number},Cat {number},,,,Fostered" for number in range(40)]
    table = "\n".join(["animal_id,animal_name,sex,Age Group,Ear tipped,status", *rows])
    found = read(table, "neutered", "age", "ear_tip")
    expected = [("yes", "kitten", "tipped"), ("yes", "adult", None), (None, "senior", None)]
    assert ([found[name] for name in ("Al", "Bo", "Cy")], len(read.report.remarks)) == (expected, 1)


def test_thousands_of_remarks_are_a_few_lines(gallery, saved):
    rows = "".join(f"Cat {number},no,2025-03-01\n" for number in range(300))
    plan = planned(gallery, saved({"a.csv": f"name,neutered,neuter date\n{rows}"}))
    assert [(len(cause.examples), cause.more) for cause in by_cause(plan.remarks)] == [(3, 297)]


# == Exports of shelters and cities ==


def test_outcomes_happen_on_their_dates_and_a_dog_is_left_out(gallery, read):
    table = """Animal #,Animal Name,Species,Gender,Altered,Location,Outcome Date,Release Date,Outcome Type
A1,Pickle,Cat,F,Yes,Released,3/14/2025 10:05,3/14/2025 10:05,Adoption
A2,Walnut,Cat,M,No,Released,4/20/2025 9:00,,Died
A3,Rover,Dog,M,No,Released,5/22/2025 16:30,5/22/2025 16:30,Euthanasia"""
    assert read(table, "status") == {"Pickle": "adopted", "Walnut": "dead"}
    assert history(gallery, "Pickle") == ["neutered None", "adopted 2025-03-14"]
    assert (read.report.other_animals, gallery.colonies.all()) == (1, [])


def test_several_rows_of_one_number_are_one_animal(gallery, read):
    table = """ANIMALID,ANIMALCODE,ANIMALNAME,ANIMALSEX,ANIMALLOCATION,ANIMALSPECIES,ANIMALNEUTERED,VACCINATIONGIVENDATE
1,F2025001,Pickle,Female,Mill Yard,Cat,1,
,F2025001,Pickle,,,,,03/14/2025
,F2025001,Pickle,,,,,04/15/2025
2,D2025002,Rover,Male,Mill Yard,Dog,0,
,D2025002,Rover,,,,,05/16/2025"""
    assert read(table, "sex", "neutered", "vaccinated_on") == {"Pickle": ("female", "yes", "2025-04-15")}
    assert (len(history(gallery, "Pickle")), all_cats(gallery)[0].colony) == (3, "Mill Yard")


def test_a_log_with_numbers_and_no_names_gives_cats_named_by_their_numbers(gallery, read):
    table = "관리번호,포획일자,포획장소,털색,성별,상태,TNR일자,방사일자\n"
    table += "가상-001,2025-03-10,공원,치즈,수컷,방사,2025-03-11,2025-03-13"
    assert read(table.encode("cp949"), "coat") == {"가상-001": "치즈"}
    assert history(gallery, "가상-001")[1:] == ["trapped 2025-03-10", "neutered 2025-03-11", "released 2025-03-13"]


def test_a_later_roster_moves_a_cat_on_and_the_earlier_one_does_not_move_it_back(read):
    before = "name,colony,neutered,status\nWalnut,Mill,no,present\n"
    read(before)
    read("name,colony,neutered,status\nWalnut,Mill,yes,adopted\n")
    assert read(before, "neutered", "status") == {"Walnut": ("yes", "adopted")}


@pytest.mark.parametrize(("was", "edited", "stays"), [("no", "yes", "yes"), ("yes", "no", "yes")])
def test_an_edit_beside_a_whole_history_is_applied_or_named(read, was, edited, stays):
    events = json.dumps([{"kind": "neutered" if was == "yes" else "intact"}, {"kind": "treated"}]).replace('"', '""')
    assert read(f'cat,neutered,events\nTom,{edited},"{events}"\n', "neutered") == {"Tom": stays}
    assert ("keeps its" in remarks(read.report)) == (stays != edited)


# == Which cat ==


@pytest.mark.parametrize("differing", ["Animal ID\n{},A1\n{},A2", "coat\n{},black\n{},ginger"])
def test_namesakes_with_photos_are_told_apart_by_number_or_coat(gallery, saved, differing):
    table = "photo,name,colony,sex," + differing.format("1.jpg,Tom,Park,M", "2.jpg,Tom,Park,M")
    run(gallery, saved({"a.csv": table, "1.jpg": photo(1), "2.jpg": photo(2)}))
    assert [cat.sightings for cat in all_cats(gallery)] == [1, 1]


def test_headings_are_colonies(gallery, saved):
    def merge(book):
        for cells, text in (("A2:C2", "Park"), ("A4:C4", "Gate")):
            book.worksheets()[0].merge_range(cells, text)

    rows = [["name", "sex", "neutered"], [], ["Tom", "m", "yes"], [], ["Tom", "m", "yes"]]
    run(gallery, saved({"a.xlsx": workbook({"Sheet": rows}, merge)}))
    assert sorted(cat.label for cat in all_cats(gallery)) == ["Tom (Gate)", "Tom (Park)"]


def test_a_roster_and_a_zip_beside_it_give_one_cat_whatever_its_punctuation(gallery, saved):
    folder = saved({"a.csv": "name,sex\nMr. Whiskers,m\n", "album.zip": b""})
    with zipfile.ZipFile(folder / "album.zip", "w") as album:
        album.writestr("Mr Whiskers/1.jpg", photo(1))
    run(gallery, folder)
    assert [(cat.name, cat.sightings, cat.details.sex) for cat in all_cats(gallery)] == [("Mr. Whiskers", 1, "male")]


@pytest.mark.parametrize("meanwhile", ["rename the colony", "merge the colony", "rename the cat", "move the cat"])
def test_the_same_roster_adds_nothing_after_a_rename_or_a_move(gallery, read, meanwhile):
    roster = "name,colony,sex\nTom,Park,m\n"
    read(roster)
    gallery.colonies.add("Dock", OPERATOR)
    {
        "rename the colony": lambda: gallery.colonies.rename(1, "East", OPERATOR),
        "merge the colony": lambda: gallery.colonies.merge(1, 2, OPERATOR),
        "rename the cat": lambda: gallery.curation.edit(1, {"name": "Thomas"}, OPERATOR),
        "move the cat": lambda: gallery.timeline.move(1, "2", "2026", OPERATOR),
    }[meanwhile]()
    read(roster)
    assert read.report.change_id is None


@pytest.mark.parametrize(("header", "same", "other"), [("microchip", "985112003456789", "985112003456780"),
                                                        ("Animal ID", "A17", "A18")])  # fmt: skip
def test_a_microchip_or_a_number_finds_its_cat_under_another_name_and_no_other(read, header, same, other):
    read(f"name,colony,{header},neutered\nTom,Park,{same},no\n")
    found = read(f"name,colony,{header},neutered\nThomas,Dock,{same},yes\nTom,Park,{other},no\n", "neutered")
    assert found == {"Tom #1": "yes", "Tom #2": "no"}


def test_an_empty_colony_outlasts_an_export(gallery, read, round_trip):
    read("name\nTom\n")
    gallery.colonies.add("Hill", OPERATOR)
    assert [colony.name for colony in round_trip().colonies.all()] == ["Hill"]


def test_a_takeout_in_another_language_keeps_its_album(gallery, saved):
    files = {"Luna/a.jpg": 1, "Fotos de 2024/a.jpg": 1, "Fotos de 2024/b.jpg": 2, "Papelera/c.jpg": 3}
    report = run(gallery, saved({f"Google Fotos/{name}": photo(coat) for name, coat in files.items()}))
    assert ([(cat.name, cat.sightings) for cat in all_cats(gallery)], report.added) == ([("Luna", 1)], 2)


# == Times ==

SIDECAR = json.dumps({"photoTakenTime": {"timestamp": "1718452800"}})


@pytest.mark.parametrize(
    ("zone", "name", "tags", "taken_at"),
    [
        ("Asia/Seoul", "RCNX0002.MP4", {}, "2025-03-14T21:30:05"),
        ("Asia/Seoul", "IMG_0002.MP4", {"com.android.version": "14"}, "2025-03-15T06:30:05"),
        (None, "20250315_063000.mp4", {}, "2025-03-15T06:30:00"),
    ],
)
def test_a_cameras_clip_has_its_own_clock_and_a_phones_has_utc(gallery, saved, zone, name, tags, taken_at):
    gallery.change_settings(time_zone=zone)
    data = clip(10, tags={"creation_time": "2025-03-14T21:30:05Z", **tags})
    run(gallery, saved({f"Luna/{name}": data, "Luna/a.txt": ""}))
    assert {sighting.taken_at for sighting in gallery.sightings.all()} == {taken_at}


@pytest.mark.parametrize(
    ("name", "beside", "taken_at"),
    [
        ("a.jpg", {"a.jpg.supplemental-metadata.json": SIDECAR}, "2024-06-15T21:00:00"),
        ("a(1).jpg", {"a.jpg.suppl(1).json": SIDECAR}, "2024-06-15T21:00:00"),
        ("a.jpg", {"a.jpg.json": "[broken"}, None),
        ("0001-10-4-03252025211500-SYFW00001.jpg", {"a.txt": ""}, "2025-03-25T21:15:00"),
        ("a.jpg", {"a.csv": "file,cat,taken_at\na.jpg,Luna,2026-03-05T20:30:00Z"}, "2026-03-06T05:30:00"),
        ("a.jpg", {"a.csv": "file,cat,taken_at\na.jpg,Luna,2026-03-05 20:30-05:00"}, "2026-03-06T10:30:00"),
    ],
)
def test_a_time_comes_from_a_sidecar_a_cameras_name_or_a_stated_zone(gallery, saved, name, beside, taken_at):
    gallery.change_settings(time_zone="Asia/Seoul")
    run(gallery, saved({name: photo(1), **beside}))
    assert [sighting.taken_at for sighting in gallery.sightings.all()] == [taken_at]
