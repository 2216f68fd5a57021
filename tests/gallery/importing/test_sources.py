import io
import os
import random
import struct
import tempfile
import zipfile
import zlib
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest

from gallery.importing.sources import open_source, open_uploads, unlabelled
from reid_core.errors import NabiError

NOBODY = 65534


def tree(*paths, **tables):
    """Each file holds its own path, so that a test can tell which one an item reads."""
    return {path: path.encode() for path in paths} | {f"{name}.csv": text.encode() for name, text in tables.items()}


def write(root, files):
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
    return root


def packed(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for member, data in members:
            archive.writestr(member, data)
    return buffer.getvalue()


def uploaded(files):
    return open_uploads({name: partial(io.BytesIO, data) for name, data in files.items()})


@pytest.fixture(params=["folder", "zip", "upload"])
def opened_as(request, tmp_path):
    """Opens a tree in a folder named `top`, through each door in turn."""

    def open_tree(files, top="Mine"):
        if request.param == "folder":
            return open_source(write(tmp_path / top, files))
        inside = {f"{top}/{name}": data for name, data in files.items()}
        return uploaded({"in.zip": packed(inside.items())} if request.param == "zip" else inside)

    return open_tree


def cats(source):
    return {item.read().decode(): item.cells["cat"] for item in source.items}


def names(labelled):
    return sorted(label.removeprefix("Mine/") for label, _ in labelled)


@pytest.mark.parametrize(
    ("top", "expected"),
    [
        ("cats", {"cats/A/1.jpg": "A", "cats/B/1.jpg": "B"}),
        ("Takeout", {"Google Photos/A/1.jpg": "A", "Google Photos/Photos from 2023/1.jpg": ""}),
        ("Mine", {"DCIM/100MEDIA/1.jpg": ""}),
        ("Phone photos", {"1.jpg": ""}),
        ("Tom", {"2024/1.jpg": "Tom", "2025/1.jpg": "Tom"}),
        ("Mine", {"2024/Tom/1.jpg": "Tom", "Bo/1.jpg": "Bo", "1.jpg": ""}),
    ],
)
def test_a_tree_reads_the_same_as_a_folder_a_zip_and_an_upload(opened_as, top, expected):
    with opened_as(tree(*expected), top) as source:
        assert cats(source) == expected


def test_namesakes_in_two_colonies_keep_their_colonies(opened_as):
    with opened_as(tree("Park/치즈/1.jpg", "Park/나비/1.jpg", "Dock/치즈/1.jpg")) as source:
        found = {(item.cells["cat"], item.cells["colony"]) for item in source.items}
    assert (found, names(source.remarks)) == ({("치즈", "Park"), ("나비", "Park"), ("치즈", "Dock")}, ["Dock", "Park"])


def test_a_document_does_not_make_its_folder_a_cat(opened_as):
    with opened_as(tree("Park/list.pdf", "Park/A/1.jpg", "Park/B/1.jpg")) as source:
        assert cats(source) == {"Park/list.pdf": "", "Park/A/1.jpg": "A", "Park/B/1.jpg": "B"}


def test_litter_and_sidecars_are_ignored_without_an_error(opened_as):
    litter = ["#recycle/Bo/1.jpg", ".Trashes/1.jpg", "System Volume Information/x", "Tom/@eaDir/1.jpg/thumb.jpg"]
    litter += [f"Tom/1.{suffix}" for suffix in ("AAE", "jpg.json", "xmp", "txt", "html", "ini", "THM")]
    with opened_as(tree("Tom/1.jpg", *litter)) as source:
        assert (cats(source), len(source.ignored), source.skipped) == ({"Tom/1.jpg": "Tom"}, len(litter), [])


def test_an_unzipped_export_is_read_by_its_csv(opened_as):
    files = tree("photos/a.jpg", "photos/b.jpg", sightings="file,cat\nphotos/a.jpg,A\nphotos/b.jpg,B\n")
    with opened_as(files) as source:
        assert (cats(source), source.remarks) == ({"photos/a.jpg": "A", "photos/b.jpg": "B"}, [])
    assert (source.items[0].file_name, Path(source.items[0].table.name).name) == ("a.jpg", "sightings.csv")


def test_photos_that_no_csv_names_are_read_by_their_folders_with_a_remark(opened_as):
    tables = {"one": "file,cat\nTom/1.jpg,Tom\n", "two": "file,cat\nWalk/1.jpg,Bo\n"}
    with opened_as(tree("Tom/1.jpg", "Tom/2.jpg", "Walk/1.jpg", "Walk/2.jpg", **tables)) as source:
        assert cats(source) == {"Tom/1.jpg": "Tom", "Tom/2.jpg": "Tom", "Walk/1.jpg": "Bo", "Walk/2.jpg": ""}
    assert names(source.remarks) == ["Tom/2.jpg", "Walk/2.jpg"]


def test_an_unrelated_csv_a_broken_one_and_a_zip_refuse_nothing_else(opened_as):
    with opened_as(tree("Tom/1.jpg", "old.zip", costs="day,won\n1,2\n", broken='file,cat\na,"b\n')) as source:
        assert cats(source) == {"Tom/1.jpg": "Tom"}
    assert (names(source.skipped), names(source.remarks)) == (["broken.csv", "old.zip"], ["costs.csv"])


def test_a_csv_that_comes_alone_is_refused_with_its_cause(tmp_path):
    write(tmp_path, tree(costs="day,won\n"))
    with pytest.raises(NabiError, match=r"no header.*day, won"), open_source(tmp_path / "costs.csv") as source:
        source.require_rows()


def test_a_csv_in_a_folder_names_only_files_inside_that_folder(tmp_path):
    write(tmp_path, tree("private.jpg"))
    rows = f"file,cat\n{tmp_path}/in/a.jpg,A\n../private.jpg,B\n{tmp_path}/private.jpg,C\n"
    with open_source(write(tmp_path / "in", tree("a.jpg", rows=rows))) as source:
        inside, *outside = source.items
    assert (inside.read(), len(outside)) == (b"a.jpg", 2)
    for item in outside:
        with pytest.raises(NabiError, match="did not come"):
            item.read()


@pytest.mark.parametrize("seed", range(15))
def test_every_file_is_accounted_for_exactly_once(opened_as, seed):
    choose = random.Random(seed)
    folders = ["Tom", "Park", "2024", "DCIM", "#recycle", "photos", "치즈", "unknown", "face"]
    suffixes = ["jpg", "jpg", "jpg", "json", "zip", "csv", "pdf"]
    paths = [
        "/".join([*choose.choices(folders, k=choose.randrange(4)), f"{number}.{choose.choice(suffixes)}"])
        for number in range(30)
    ]
    named = [path for path in choose.sample(paths, 6) if not path.endswith(("zip", "csv"))]
    files = tree(*paths, rows="file,cat\n,Bo\n" + "".join(f"{path},Bo\n" for path in named))
    with opened_as(files) as source:
        read = [item.read().decode() for item in source.items if item.read]
    others = [
        *{item.table.name for item in source.items if item.table},
        *source.ignored,
        *(name for name, _ in source.skipped),
    ]
    assert sorted(read + [name.removeprefix("Mine/") for name in others]) == sorted(files)


def test_an_upload_that_cannot_be_had_fails_alone():
    def too_large():
        raise NabiError("The file is larger than {limit} MB.", limit=60)

    with open_uploads({"a.jpg": too_large, "b.jpg": partial(io.BytesIO, b"b"), "c.csv": too_large}) as source:
        refused, sound = source.items
    assert (refused.label, sound.read(), names(source.skipped)) == ("a.jpg", b"b", ["c.csv"])
    with pytest.raises(NabiError, match="larger"):
        refused.read()


def test_bulk_photos_are_undated_and_may_share_a_name():
    files = [(name, partial(io.BytesIO, data)) for name, data in [("a.jpg", b"1"), ("a.jpg", b"2"), ("a.AAE", b"")]]
    source = unlabelled(files, "Park")
    found = [(item.file_name, item.cells, item.read()) for item in source.items]
    assert found == [("a.jpg", {"colony": "Park"}, b"1"), ("a.jpg", {"colony": "Park"}, b"2")]
    assert source.ignored == ["a.AAE"]


@contextmanager
def as_an_ordinary_user():
    """Root can read every folder."""
    user = os.geteuid()
    os.seteuid(user or NOBODY)
    try:
        yield
    finally:
        os.seteuid(user)


def test_an_unreadable_folder_is_named():
    with as_an_ordinary_user(), tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        write(root, tree("Tom/1.jpg", "Bo/1.jpg", "lost+found/1"))
        for name in ("Bo", "lost+found"):
            (root / name).chmod(0)
        with open_source(root) as source:
            assert (cats(source), names(source.skipped)) == ({"Tom/1.jpg": "Tom"}, ["Bo"])


def test_links_are_followed_and_those_that_loop_or_lead_nowhere_are_named(tmp_path):
    write(tmp_path, tree("in/Tom/1.jpg", "elsewhere/1.jpg"))
    links = {"Bo": "../elsewhere", "Tom/up": "..", "Tom/out": "../..", "gone": "nothing", "self": "self", "A": "Tom"}
    for name, target in links.items():
        (tmp_path / "in" / name).symlink_to(target)
    os.mkfifo(tmp_path / "in/pipe.jpg")
    with open_source(tmp_path / "in") as source:
        assert cats(source) == {"in/Tom/1.jpg": "Tom", "elsewhere/1.jpg": "Bo"}
    assert names(source.skipped) == ["A", "Tom/out", "Tom/up", "gone", "pipe.jpg", "self"]


def test_a_folder_name_in_other_bytes_is_read_or_else_named(tmp_path):
    raw = ["치즈".encode("cp949"), "Zoé".encode("cp1252"), b"\x81\xff"]
    write(tmp_path, {f"{os.fsdecode(name)}/1.jpg": b"" for name in raw})
    with open_source(tmp_path) as source:
        assert [item.label for item in source.items] == ["Zoé/1.jpg", "치즈/1.jpg"]
    assert names(source.skipped) == ["??/1.jpg"]


def unmarked(name, extra=b""):
    """A ZIP with `name` as these very bytes, as Windows and macOS write it."""
    member = zipfile.ZipInfo("x" * len(name))
    member.extra = extra
    return {"in.zip": packed([(member, b"photo")]).replace(b"x" * len(name), name)}


@pytest.mark.parametrize(
    ("name", "encoding"),
    [(name, "cp437") for name in ("Müsli", "Zoé", "Émile", "Señor", "Bärchen", "Größe", "Léa", "Chloé")]
    + [(name, "cp850") for name in ("Søren", "João")]
    + [(name, "cp949") for name in ("콩", "치즈", "도도", "똠방", "A동 나비", "Tom치즈")]
    + [(name, "utf-8") for name in ("콩", "é", "Müsli", "🐈")],
)
def test_one_short_name_in_a_zip_is_read_in_its_own_encoding(name, encoding):
    with uploaded(unmarked(f"{name}/1.jpg".encode(encoding))) as source:
        assert cats(source) == {"photo": name}


def test_a_zips_own_unicode_name_goes_before_any_guess():
    raw = "タマ/1.jpg".encode("cp932")
    field = struct.pack("<BI", 1, zlib.crc32(raw)) + "タマ/1.jpg".encode()
    with uploaded(unmarked(raw, struct.pack("<HH", 0x7075, len(field)) + field)) as source:
        assert cats(source) == {"photo": "タマ"}


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_bad_member_of_a_zip_is_skipped_alone():
    odd = zipfile.ZipInfo("Tom/odd.jpg")
    odd.compress_type = zipfile.ZIP_BZIP2
    data = bytearray(packed([("Tom/locked.jpg", "x"), (odd, "x"), ("./Tom/1.jpg", "first"), ("Tom/1.jpg", "second")]))
    data[data.index(b"PK\x01\x02") + 8] |= 1  # marks the first member as encrypted
    with uploaded({"in.zip": bytes(data)}) as source:
        assert cats(source) == {"first": "Tom"}
    assert names(source.skipped) == ["Tom/1.jpg", "Tom/locked.jpg", "Tom/odd.jpg"]
