import io
import json
import zipfile
from dataclasses import asdict
from datetime import date

import pytest

from gallery.batch_identify import read_questions
from gallery.exporting import cat_list
from gallery.importing.choices import Choices
from gallery.importing.sources import open_source, open_uploads
from gallery.tables.columns import meaning_of
from reid_core.errors import NabiError
from tests.support.drawn import photo
from tests.support.importing import about, all_cats, remarks, run
from tests.support.workbooks import workbook


def named(path, choices=None):
    with open_source(path, choices or Choices()) as source:
        source.require_rows()
        return [(item.cells["cat"], item.cells.get("colony", "")) for item in source.items]


def test_a_korean_workbook_arrives_whole_and_only_once(gallery, saved):
    rows = [
        ["우리 동네 고양이 명단"],
        [],
        ["번호", "급식소", "이름", "성별", "중성화", "", "칩 번호", "나이(세)", "접종", "특징", "비고", "몸무게(kg)"],
        ["", "", "", "", "여부", "날짜"],
        [1, "공원", "치즈", "암", "O", date(2023, 5, 1), 410123456789012, 3.0, True, "겁 많음", "꼬리 짧음", 4.5],
        [2, "", "나비", "수", "X"],
        [3, "항구", "치즈", "남아", "예정"],
        [4],
        ["합계", "", 3],
    ]

    def finish(book):
        (sheet,) = book.worksheets()
        for cells, text in (("A1:L1", rows[0][0]), ("B5:B6", "공원"), ("C3:C4", "이름"), ("E3:F3", "중성화")):
            sheet.merge_range(cells, text)
        sheet.write_formula("G6", "=1/0", None, "#DIV/0!")
        sheet.write_formula("L6", "=1+2", None, 3)

    path = saved({"명단.xlsx": workbook({"Sheet1": rows}, finish)})
    report = run(gallery, path)
    cats = {(cat.name, cat.colony): cat.details for cat in all_cats(gallery)}
    assert (cats.keys(), report.skipped) == ({("치즈", "공원"), ("나비", "공원"), ("치즈", "항구")}, [])
    cheese = cats["치즈", "공원"]
    assert (cheese.sex, cheese.neutered, cheese.neutered_on) == ("female", "yes", "2023-05-01")
    assert (cheese.microchip, cheese.age, cheese.vaccinated) == ("410123456789012", "adult", "yes")
    assert cheese.notes.splitlines() == ["겁 많음", "나이(세): 3", "비고: 꼬리 짧음"]
    assert report.left_out_columns == ["번호", "몸무게(kg)"]
    assert (cats["나비", "공원"].microchip, cats["나비", "공원"].notes) == (None, None)
    assert "중성화 여부: 예정" in cats["치즈", "항구"].notes
    assert "합계" in remarks(report)
    assert run(gallery, path).change_id is None


def test_each_visible_sheet_of_cats_is_a_colony_until_a_person_says_otherwise(saved):
    cats = [["이름", "성별"], ["치즈", "암"]]
    sheets = {"공원": cats, "항구": cats, "Sheet3": [], "요약": [["급식소", "고양이"], ["공원", 1]], "옛날": cats}
    sheets["봉사자"] = [["이름", "급식소"], ["김민지", "공원"]]
    path = saved({"a.xlsx": workbook(sheets, lambda book: book.worksheets()[4].hide())})
    assert named(path) == [("치즈", "공원"), ("치즈", "항구")]
    choices = about("a.xlsx [공원]", columns={"(sheet)": "left_out"})
    assert named(path, choices) == [("치즈", ""), ("치즈", "항구")]


def padded(data):
    buffer = io.BytesIO(data)
    with zipfile.ZipFile(buffer, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings2.xml", b" " * 60 * 2**20)
    return buffer.getvalue()


TOM = {"cats": [["cat"], ["Tom"]]}


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: workbook(TOM)[:900], "damaged"),
        (lambda: b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "password"),
        (lambda: b"\xd0\xcf\x11\xe0" + bytes(600), "damaged"),
        (lambda: workbook({"blank": []}), "empty"),
        (lambda: padded(workbook(TOM)), "unpacked"),
        (lambda: workbook(TOM, lambda book: book.worksheets()[0].write("A1000000", "x")), "rows"),
        (lambda: workbook(TOM, lambda book: book.worksheets()[0].write("CA1000000", "x")), "rows"),
        (lambda: workbook(TOM, lambda book: book.worksheets()[0].write("XFD1048576", "x")), "rows"),
    ],
)
def test_a_workbook_that_cannot_be_read_is_refused_with_its_cause(saved, make, cause):
    with pytest.raises(NabiError, match=cause):
        named(saved({"a.xlsx": make()}))


def test_a_table_is_read_by_its_content_and_a_lock_file_is_ignored(saved):
    files = {"a.csv": workbook(TOM), "b.xls": "cat\nBo\n", "~$b.xls": b"\x05Mina"}
    assert named(saved(files)) == [("Tom", ""), ("Bo", "")]


def test_pictures_inside_a_workbook_get_a_remark(gallery, saved):
    picture = {"image_data": io.BytesIO(photo(1))}
    data = workbook(TOM, lambda book: book.worksheets()[0].insert_image("B2", "a.jpg", picture))
    assert "pictures inside" in remarks(run(gallery, saved({"a.xlsx": data})))


@pytest.mark.parametrize(
    ("header", "column"),
    [
        ("Cat's Name *", "cat"),
        ("이름 / Name", "cat"),
        ("밥자리", "colony"),
        ("중성화\n여부 (O/X)", "neutered"),
        ("Spayed/Neutered?", "neutered"),
        ("중성화일", "neutered_on"),
        ("TNR date", "neutered_on"),
        ("Date of vaccination", "vaccinated_on"),
        ("귀커팅 여부", "ear_tip"),
        ("Microchip #", "microchip"),
        ("보호자 이름", None),
        ("Name (volunteer)", None),
        ("중성화 병원", None),
        ("건강 상태", None),
    ],
)
def test_a_header_is_understood_whole_or_not_at_all(header, column):
    meaning = meaning_of(header)
    assert (meaning and meaning.column) == column


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("spayed female,", ("female", "yes", None)),
        ("Male (intact),", ("male", "no", None)),
        ("수컷(중성화),", ("male", "yes", None)),
        ("F,2023. 5. 1.", ("female", "yes", "2023-05-01")),
        ("F,완료 (2023-05-01)", ("female", "yes", "2023-05-01")),
        ("F,2023년 5월", ("female", "yes", "2023-05")),
        ("F,2099-05-01", ("female", None, None)),
        ("F,예정 (2023-05-01)", ("female", "no", None)),
    ],
)
def test_neutering_is_read_from_a_date_or_from_the_sex(gallery, saved, cells, expected):
    run(gallery, saved({"a.csv": f"Name,Gender,TNR\nBo,{cells}\n"}))
    details = all_cats(gallery)[0].details
    assert (details.sex, details.neutered, details.neutered_on) == expected


@pytest.mark.parametrize(
    "text",
    [
        "name,colony,weight\n(text),,kg\nTom,Park,4\nTotal,,4\n",
        "```csv\nname,colony\nTom,Park\n```\n",
        "| name | colony |\n|---|:--|\n| Tom | Park |\n",
        "이름,급식소\nName,Colony\nTom,Park\n총 1마리,\n※ 3월 기준,\n",
        'No.,name,"cat\nname",colony\n1,Mina,Tom,Park\n2,,,\n',
    ],
)
def test_only_the_rows_of_cats_become_cats(saved, text):
    assert named(saved({"a.csv": text})) == [("Tom", "Park")]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.csv", "이름,연락처,급식소\n김민지,010-1234-5678,공원\n"),
        ("list.csv", "name,sex,age\nMina,F,34\n"),
        ("donors.csv", "name,cat\nMina,Bo\n"),
        ("list.csv", "봉사자 명단\n이름,급식소\n김민지,공원\n"),
        ("sizes.csv", "file,bytes\nTom/1.jpg,3\n"),
    ],
)
def test_another_list_in_a_folder_gives_no_cats_and_gets_a_remark(saved, name, text):
    with open_source(saved({name: text, "Tom/1.jpg": b"1"})) as source:
        assert [item.cells["cat"] for item in source.items] == ["Tom"]
    assert ([label for label, _ in source.remarks], bool(source.tables[0].refusal)) == ([name], True)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("회원용 고양이 명단.csv", "이름,급식소\nDay,Park\n"),
        ("volunteer roster.csv", "cat,colony\nDay,Park\n"),
        ("a.csv", "이름,급식소,담당자,연락처\nDay,Park,김민지,010-1234-5678\n"),
    ],
)
def test_a_roster_that_mentions_people_is_still_about_cats(saved, name, text):
    assert named(saved({name: text})) == [("Day", "Park")]


@pytest.mark.parametrize("text", ["Cats\n\nWho,Where\nTom,Park\n", "Who,Where,What\n냥이,Park,F\nTom,Dock,M\n"])
def test_neither_a_title_nor_a_cats_name_is_taken_for_the_header(saved, text):
    with pytest.raises(NabiError, match="its headers are Who, Where"):
        named(saved({"a.csv": text}))


def test_a_person_maps_a_table_whose_headers_are_not_known():
    files = {"a.csv": lambda: io.BytesIO("2024년\n누구,어디,저기\n치즈,공원,항구\n".encode())}
    with open_uploads(files) as source:
        (table,) = source.tables
    assert [(one.header, one.samples) for one in table.columns][:2] == [("누구", ["치즈"]), ("어디", ["공원"])]
    choices = about(table.name, columns={"누구": "cat", "어디": "colony", "저기": "as_notes"})
    with open_uploads(files, Choices.of(json.loads(json.dumps(asdict(choices))))) as source:
        (item,) = source.items
    assert (item.cells["cat"], item.cells["colony"], item.line.extras) == ("치즈", "공원", {"저기": "항구"})


def test_a_person_changes_the_reading_of_folders(saved):
    path = saved(dict.fromkeys(["Bo/1.jpg", "Park/1.jpg", "Tom/1.jpg", "Vet/1.jpg", "2024/1.jpg"], b"1"))
    choices = Choices(folders={"in/Park": "colony", "in/Tom": "neither", "in/Bo": "left_out", "in/2024": "cat"})
    assert named(path, choices)[:3] == [("2024", ""), ("", "Park"), ("", "")]


def test_a_second_rosters_remarks_join_the_firsts(gallery, saved):
    run(
        gallery,
        saved({"a.csv": "이름,비고,몸무게\n치즈,겁 많음,4.5\n"}),
        about("a.csv", columns={"몸무게": "as_notes"}),
    )
    run(
        gallery,
        saved({"b.csv": "이름,메모,몸무게\n치즈,약 먹는 중,4\n"}),
        about("b.csv", columns={"몸무게": "as_notes"}),
    )
    assert all_cats(gallery)[0].details.notes == "겁 많음\n몸무게: 4.5\n약 먹는 중\n몸무게: 4"


def test_a_row_with_no_name_is_quoted_where_it_is_left_out(gallery, saved):
    report = run(gallery, saved({"a.csv": "이름,털색\n치즈,노랑\n미정,검정\n"}))
    ((label, cause),) = report.skipped
    assert (label, "미정, 검정" in str(cause), report.details_only) == ("line 3", True, 1)


def test_a_rosters_cat_arrives_even_if_its_photo_does_not(gallery, saved):
    roster = '이름,사진,체중\n치즈,"a.jpg, b.jpg",4\n나비,gone.jpg,\n'
    report = run(gallery, saved({"a.csv": roster, "사진/a.jpg": photo(1), "사진/b.jpg": photo(2)}))
    cats = {cat.name: (cat.sightings, cat.details.notes) for cat in all_cats(gallery)}
    assert cats == {"치즈": (2, None), "나비": (0, "사진: gone.jpg")}
    assert "was not found" in remarks(report)


@pytest.mark.parametrize(
    "folders",
    [
        ("공원/치즈", "항구/치즈", "공원/봄"),
        ("공원 급식소/치즈", "항구 급식소/치즈", "공원 급식소/봄"),
        ("치즈 (공원)", "항구_치즈", "03 봄"),
    ],
)
def test_a_rosters_row_and_its_folder_are_one_cat(gallery, saved, folders):
    files = {f"{folder}/1.jpg": photo(coat) for coat, folder in enumerate(folders)}
    path = saved(files | {"a.csv": "이름,급식소,성별\n치즈,공원,암\n치즈,항구,수\n봄,공원,암\n"})
    run(gallery, path)
    found = {(cat.name, cat.colony, cat.details.sex, cat.sightings) for cat in all_cats(gallery)}
    assert found == {("치즈", "공원", "female", 1), ("치즈", "항구", "male", 1), ("봄", "공원", "female", 1)}
    assert run(gallery, path).change_id is None


def test_the_saved_list_of_cats_imports_and_adds_nothing_to_its_own_gallery(gallery, bring, opened, saved):
    bring({"file": 1, "cat": "Tom", "colony": "Park", "sex": "male", "taken_at": "2024-01-02"}, {"cat": "'Total"})
    path = saved({"cats.csv": cat_list(all_cats(gallery))})
    assert run(gallery, path).change_id is None
    copy = opened("copy")
    run(copy, path)
    found = {(cat.name, cat.colony, cat.details.sex, cat.details.notes) for cat in all_cats(copy)}
    assert found == {("Tom", "Park", "male", None), ("Total", None, None, None)}


def test_identify_reads_a_workbook_with_korean_headers(saved):
    path = saved({"a.xlsx": workbook({"a": [["파일명", "급식소"], ["1.jpg", "공원"], ["합계", 1]]})})
    assert [(question.files, question.colony) for question in read_questions([str(path)])] == [(["1.jpg"], "공원")]
