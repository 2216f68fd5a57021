import pytest

from gallery.importing.folders import read_folders
from gallery.tables.titles import Kind, kind_of


def read(*paths, chosen=True):
    """For each folder that holds photos: "cat", "cat@colony", or "" for pending."""
    folders = [tuple(path.split("/")) for path in paths]
    reading = read_folders(folders, chosen=chosen)
    return [f"{reading.cat(folder)}@{reading.colony(folder)}".removesuffix("@") for folder in folders]


def remarked(*paths):
    return ["/".join(folder) for folder, _ in read_folders([tuple(p.split("/")) for p in paths], chosen=True).remarks]


NOT_CATS = """cats|photos|사진|고양이사진
Phone photos|New folder (2)|새 폴더|Takeout|Google Photos|2024|2024-03|2024.03.05
20240305|240305|202403__|2024년 3월|3월|Photos from 2023|March 2024|5 March 2024|2024-03-05 walk|Summer 2023|2023-2024
DCIM|100MEDIA|100APPLE|101_PANA|Camera|Camera Roll|KakaoTalk|카카오톡 받은 파일|Download|WhatsApp Images|SD card|cam2
unknown|Unknown (2)|unsorted|to sort|misc|모름|미분류|이름 없음|NA|Minji's phone|Park cats
Tom 2024|Fotos de 2024|Google Fotos|WhatsApp Chat - Park cats|ChatExport_2025-03-01"""
CATS = """7|007|12|1001|TNR-12|south02|2호|2024-017|cat_01|고양이3|치즈|나비|새봄이|후추|Tom|Newton|Catherine
Kakao|Pixel|Summer|May|봄|겨울|Kitten|Old Tom|Black|001_Luna|Müsli|🐈|猫|가상-2025-001|Icon"""


@pytest.mark.parametrize("name", NOT_CATS.replace("\n", "|").split("|"))
def test_a_folder_that_wraps_dates_or_comes_from_a_camera_is_not_a_cat(name):
    assert read(f"Mine/{name}", "Mine/Bo") == ["", "Bo"]
    assert read(name, chosen=False) == [""]


@pytest.mark.parametrize("name", CATS.replace("\n", "|").split("|"))
def test_a_name_stays_a_cat_even_with_digits_or_an_everyday_word(name):
    assert read(f"Mine/{name}", "Mine/Bo") == [name, "Bo"]
    assert read(f"Mine/{name}") == read(name, chosen=False) == [name]


@pytest.mark.parametrize("around", ["cats/cats", "Takeout/Google Photos", "Minji/Minji", "Mine/2024/03", "A/B/C"])
def test_the_cats_inside_any_wrapping_are_found(around):

    assert read(f"{around}/Tom", f"{around}/Bo") == ["Tom", "Bo"]


@pytest.mark.parametrize(
    "inner",
    [("2024", "2025"), ("2024/03", "2024/May"), ("face", "old"), ("얼굴", "수술 전"), ("spring", "before surgery")],
)
@pytest.mark.parametrize("top", ["", "Mine/"])
def test_folders_that_date_or_describe_belong_to_the_cat_above(top, inner):
    assert read(*(f"{top}Tom/{name}" for name in inner)) == ["Tom", "Tom"]


def test_a_cat_under_several_dates_is_one_cat_with_a_remark():
    assert read("Mine/2024/Tom", "Mine/2025/Tom") == ["Tom", "Tom"]
    assert remarked("Mine/2024/Tom", "Mine/2025/Tom") == ["Mine/2025/Tom"]


def test_a_flat_folder_is_pending_where_it_was_chosen_and_a_cat_in_a_zip():
    assert (read("Tom"), remarked("Tom"), read("Tom", chosen=False)) == ([""], ["Tom"], ["Tom"])


@pytest.mark.parametrize("path", ["Feeder/DCIM/100MEDIA", "Mine/Feeder/DCIM/100MEDIA", "Mine/Takeout/Photos from 2023"])
def test_a_camera_card_is_pending_whatever_its_copy_is_called(path):
    assert read(path) == read(path, chosen=False) == [""]


def test_a_folder_with_photos_of_its_own_is_a_cat_with_all_below_it():
    paths = ("Mine/Tom", "Mine/Tom/on the wall", "Mine/Tom/with Bo", "Mine/Bo")
    assert (read(*paths), remarked(*paths)) == (["Tom", "Tom", "Tom", "Bo"], ["Mine/Tom"])


def test_one_odd_subfolder_among_cats_stays_with_its_cat():
    assert read("Mine/Tom/on the wall", "Mine/Mia/DCIM/100APPLE", "Mine/Bo") == ["Tom", "Mia", "Bo"]


def test_the_only_folder_around_several_names_is_wrapping():
    paths = ("Mine/Park/치즈", "Mine/Park/나비")
    assert (read(*paths), remarked(*paths)) == (["치즈", "나비"], ["Mine/Park"])


def test_folders_around_several_names_are_colonies_and_keep_namesakes_apart():
    paths = ("Mine/Park/치즈", "Mine/Park/2024/나비", "Mine/Park/unknown", "Mine/Dock/치즈", "Mine/Tom")
    assert read(*paths) == ["치즈@Park", "나비@Park", "@Park", "치즈@Dock", "Tom"]
    assert remarked(*paths)[:2] == ["Mine/Park", "Mine/Dock"]
    assert read("Mine/Park/치즈", "Mine/Dock/치즈") == ["치즈@Park", "치즈@Dock"]


def test_colonies_of_one_name_in_two_towns_stay_apart():
    paths = [f"Mine/{town}/{colony}/치즈" for town in ("Seoul", "Busan") for colony in ("Park", "Dock")]
    assert len(set(read(*paths))) == 4


def test_a_season_beside_a_name_is_a_cat_too():
    assert read("Mine/Park/치즈", "Mine/Park/봄", "Mine/Bo") == ["치즈@Park", "봄@Park", "Bo"]
    assert read("Mine/봄", "Mine/겨울") == ["봄", "겨울"]


def test_a_tree_of_any_depth_is_read():
    assert read("/".join(["Mine", "Tom", *["photos"] * 5000])) == ["Tom"]
    assert kind_of("9" * 5000) is Kind.NAME
