import pytest
from hypothesis import given
from hypothesis import strategies as st

from gallery.tables.csv_files import Verbatim, write_table
from gallery.tables.reading import read_rosters
from reid_core.errors import NabiError

CLEAN = "file,cat\na.jpg,치즈\nb.jpg,까망 이\n"


def cells(data):
    (table,) = read_rosters("cats.csv", data, {}, {})
    if table.refusal:
        raise table.refusal
    return [{column: line.cells.get(column, "") for column in ("file", "cat")} for line in table.lines()]


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode("cp949"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", ";").replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("file,cat", " File , CAT ,").encode(),
        f"Our cats, 2024\n\n{CLEAN},\n\n".encode(),
        f"sep=,\n{CLEAN}file,cat\n".encode(),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(data):
    assert cells(data) == [{"file": "a.jpg", "cat": "치즈"}, {"file": "b.jpg", "cat": "까망 이"}]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [(name, "cp949") for name in ("치즈", "나비", "콩", "똠방", "삼색이", "고등어 2호")]
    + [(name, "cp1252") for name in ("Zoé", "Müller", "Señor")]
    + [(name, "utf-8") for name in ("콩", "é", "🐈", "猫", "Baë Mîdô-Fuçbédö", "치즈 Fögô-Miçsâfü")],
)
def test_one_short_name_is_enough_to_read_the_encoding(name, encoding):
    assert cells(f"file,cat\r\na.jpg,{name}\r\n".encode(encoding))[0]["cat"] == name


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("photo,who\na,b", "no header"),
        ("", "empty"),
        ("file,cat,Cat\na,b,c", "twice"),
        ("file,cat\na.jpg,Tom, the cat", "Line 2"),
        ('file,cat\na.jpg,"Tom\nb.jpg,Bo\n', "quotes"),
    ],
)
def test_an_ambiguous_table_is_refused_with_its_cause(text, cause):
    with pytest.raises(NabiError, match=cause):
        cells(text.encode())


@given(st.text(st.sampled_from("'=+-@\",;a치0 1"), min_size=1).map(str.strip))
def test_any_text_survives_the_round_trip_and_never_starts_a_formula(name):
    data = write_table(["file", "cat"], [["a", name]])
    assert cells(data) == [{"file": "a", "cat": name}]
    assert (
        not data.decode("utf-8-sig").splitlines()[1][2:].lstrip('"').startswith(("=", "+", "-", "@")) or name[0] == '"'
    )


@given(
    st.one_of(
        st.binary(), st.text(st.sampled_from('file,cat;"\n\r\t\0é')).map(lambda text: f"file,cat\n{text}".encode())
    )
)
def test_any_bytes_give_a_table_or_a_refusal(data):
    try:
        assert all(set(row) == {"file", "cat"} for row in cells(data))
    except NabiError as refusal:
        assert str(refusal).endswith(".")


@pytest.mark.parametrize("name", ["NA", "?", "모름", "-", "'NA", "Total"])
def test_a_name_that_looks_like_a_placeholder_comes_back_as_literal_text(name):
    (row,) = cells(write_table(["file", "cat"], [["a", Verbatim(name)]]))
    assert (row["cat"], type(row["cat"])) == (name, Verbatim)


@pytest.mark.parametrize("name", ["NA", "'Tis", "Tom"])
def test_a_cell_without_a_guard_stays_as_it_is(name):
    (row,) = cells(f"file,cat\na,{name}\n".encode())
    assert (row["cat"], type(row["cat"])) == (name, str)


@pytest.mark.parametrize("name", ["Tom", "'Tis", "'", ""])
def test_literal_text_that_needs_no_guard_gains_no_apostrophe(name):
    assert cells(write_table(["file", "cat"], [["a", Verbatim(name)]]))[0]["cat"] == name
