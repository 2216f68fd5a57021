import json
import re
import subprocess
import sys

import numpy as np
import pytest

from benchmarks.driving import nabi
from gallery.gallery import Gallery
from nabi.cli import main
from reid_core.networks.backbones import REGISTRY
from tests.support.drawn import OTHER, TINY, DrawnVision, photo
from tests.support.galleries import populate, send, write_folder
from tests.support.importing import write_csv
from tests.support.networks import small_timm_folder
from trainer.recipe import Recipe


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    monkeypatch.setitem(REGISTRY, "standard", TINY)
    monkeypatch.setattr("gallery.gallery.Vision", DrawnVision)
    monkeypatch.setattr("trainer.jobs.priority.yield_the_processor", lambda: None)
    monkeypatch.chdir(tmp_path)

    def run(*words):
        with pytest.raises(SystemExit) as ended:
            main(list(words))
        printed = capsys.readouterr()
        return ended.value.code, printed.out, printed.err

    return run


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_help_imports_nothing_heavy():
    script = (
        "import sys, atexit; atexit.register(lambda: print(*sys.modules)); from nabi.cli import main; main(['--help'])"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "identify" in printed
    assert not {"torch", "gradio", "numpy", "faiss"} & set(printed.split())


def test_import_names_bad_files_and_then_fails(run, tmp_path):
    (write_folder(tmp_path / "in", {"Tom": 1}) / "Tom/bad.jpg").write_bytes(b"")
    status, out, err = run("import", "in")
    assert (status, out) == (1, "2 sightings added, 0 already known, 1 skipped.\nCats made (1): Tom.\n")
    assert "Skipped Tom/bad.jpg: The file is empty." in err
    assert lines(run("check", "--json")[1]) == [{"cats": 1, "photos": 2, "sightings": 2, "pending": 0, "problems": []}]


def test_identify_prints_a_line_for_each_photo_or_visit_in_order(run, tmp_path):
    write_folder(tmp_path / "in", {"치즈": 1, "Bo": 2})
    run("import", "in")
    for name, coat in {"a": 1, "b": 2, "c": 1}.items():
        (tmp_path / f"{name}.jpg").write_bytes(photo(coat, shot=ord(name)))
    (tmp_path / "ask.csv").write_text("file,visit\na.jpg,x\nb.jpg,\ngone.jpg,\nc.jpg,x\n")
    status, out, _ = run("identify", "ask.csv", "--json")
    visit, single, broken = lines(out)
    assert (visit["files"], visit["cats_found"], visit["verdict"]) == (["a.jpg", "c.jpg"], 1, "match")
    assert [answer["candidates"][0]["name"] for answer in (visit, single)] == ["치즈", "Bo"]
    assert (status, broken) == (1, {"files": ["gone.jpg"], "error": "The file was not found."})
    assert len(lines(run("identify", "./a.jpg", "c.jpg", "--json")[1])) == 2
    assert lines(run("identify", "./a.jpg", "c.jpg", "--together", "--json")[1])[0]["files"] == ["./a.jpg", "c.jpg"]
    assert re.match(r"a.jpg: match\n +\d\.\d\d +치즈\n", run("identify", "a.jpg")[1])


def test_plain_identify_adds_a_line_of_probabilities_only_where_there_are_any(run, gallery, tmp_path):
    populate(gallery, 2)
    (tmp_path / "a.jpg").write_bytes(photo(10, shot=9))
    *ranking, last = run("identify", "a.jpg")[1].splitlines()
    assert [line.split(maxsplit=1)[1] for line in ranking] == ["match", "Cat 1", "Cat 2"]
    assert last == "  Probability: Cat 1 over 99%, Cat 2 under 1%, a new cat under 1%"
    assert "It has no judge" in run("train", "--head", "none", "--force")[1]
    assert len(run("identify", "a.jpg")[1].splitlines()) == 3
    assert lines(run("identify", "a.jpg", "--json")[1])[0]["new_probability"] is None


@pytest.mark.parametrize(
    ("cats", "recipe", "judge", "effect"),
    [
        (0, "starter (the head that Nabi ships)", "the one that Nabi ships", "The live head was kept."),
        (2, "whitening", "the one that Nabi ships", "Model 2 is live."),
        (7, "whitening", "adjusted on 7 cats", "Model 2 is live."),
    ],
)
def test_train_with_few_cats_says_what_went_live_uncompared(run, gallery, cats, recipe, judge, effect):
    populate(gallery, cats, shots=1)
    status, out, _ = run("train")
    said = out.splitlines()
    assert (status, said[0], said[-1]) == (0, "Nothing was compared, and there is no report.", effect)
    assert said[1].endswith(f"the gallery has {cats} and 0.")
    assert said[2] == f"Recipe: {recipe}."
    assert judge in said[3]


def test_the_commands_train_evaluate_sweep_roll_back_and_change_settings(run, gallery):
    populate(gallery)
    assert all(f"--{name.replace('_', '-')}" in run("train", "--help")[1] for name in Recipe.model_fields)
    trained = lines(run("train", "--json", "--loss", "staged", "--steps", "4", "--force")[1])[0]
    assert trained["result"]["winner"] == "staged steps=4"
    assert lines(run("evaluate", "--json")[1])[0]["rank1"]["value"] == 1
    assert "strangers not matched" in run("evaluate", "--threshold", "0.65")[1]
    assert run("sweep", "--steps", "2", "--margin", "0.3", "--weight-decay", "0")[1].count("margin=0.3") >= 2
    swept = lines(
        run("sweep", "--json", "--steps", "2", "--loss", "arcface", "--margin", "0.05,0.9", "--folds", "2")[1]
    )
    assert {row["arc_margin_radians"] for row in swept if row["loss"]} == {0.05, 0.9}
    assert "margin has no effect on center" in run("sweep", "--loss", "center", "--margin", "0.1")[0]
    assert run("runs", "--roll-back", "1")[1].endswith("Model 1 is live.\n")
    assert lines(run("settings", "--stranger-rate", "0.05")[1])[0]["stranger_rate"] == 0.05
    assert run("train", "--margin", "-1")[0].startswith("The option margin is wrong")


def test_an_export_and_a_backup_each_bring_the_gallery_back(run, gallery):
    populate(gallery, 2)
    for words in ("export out.zip", "import out.zip --data imported", "backup safe", "restore safe --data restored"):
        assert run(*words.split())[0] == 0
    assert {run("check", "--json", "--data", folder)[1] for folder in ("imported", "restored")} == {
        run("check", "--json")[1]
    }
    assert "already holds a gallery" in run("restore", "safe")[0]
    assert "holds no gallery" in run("backup", "elsewhere", "--data", "mistyped")[0]


def test_invite_prints_a_link_at_the_public_address(run, gallery, monkeypatch):
    monkeypatch.setenv("NABI_URL", "https://cats.example/")
    address, token = run("invite", "민아", "--role", "curator")[1].strip().split("/join/")
    assert (address, gallery.people.invited_by(token).role) == ("https://cats.example", "curator")


@pytest.mark.slow
def test_a_photo_has_one_vector_by_import_upload_and_command(photos, tmp_path):
    path = photos / "phone/02.jpg"
    (tmp_path / "one.csv").write_text(f"file,cat\n{path},Tom\n")
    assert nabi("import", tmp_path / "one.csv", "--data", tmp_path / "imported").returncode == 0
    imported, uploaded = Gallery(tmp_path / "imported"), Gallery(tmp_path / "uploaded")
    asked = uploaded.identify.query(path.read_bytes()).features
    send(uploaded, path.read_bytes())
    backbone, (sighting,) = imported.models.live().backbone, imported.sightings.all()
    stored = [gallery.features.get(sighting.photo, sighting.box, backbone) for gallery in (imported, uploaded)]
    recomputed = uploaded.vision.describe(backbone, imported.photos.image(sighting.photo), sighting.box)
    assert (np.array([*stored, recomputed], float) @ asked > 0.99).all()


def test_settings_takes_a_time_zone_and_refuses_one_that_does_not_exist(run, gallery):
    assert json.loads(run("settings", "--time-zone", "Asia/Seoul")[1])["time_zone"] == "Asia/Seoul"
    assert run("settings", "--time-zone", "Seoul")[0]
    assert gallery.settings.time_zone == "Asia/Seoul"


def test_remarks_do_not_fail_an_import_and_identify_tells_namesakes_apart(run, tmp_path):
    rows = [{"file": coat, "cat": "치즈", "colony": colony} for coat, colony in enumerate(["Park", "Dock"])]
    status, out, err = run("import", str(write_csv(tmp_path / "cats.csv", *rows)))
    assert (status, "Cats made (2): 치즈 (Park), 치즈 (Dock)." in out, "Same cat?" in err) == (0, True, True)
    assert "치즈 (Dock)" in run("identify", "1.jpg")[1]
    assert lines(run("identify", "1.jpg", "--json")[1])[0]["candidates"][0]["name"] == "치즈"


def test_an_export_that_lacks_a_photo_names_it_and_fails(run, gallery, tmp_path):
    populate(gallery, 1)
    lost = gallery.photos.path(gallery.sightings.all()[0].photo)
    lost.unlink()
    status, out, err = run("export", "out.zip")
    assert (status, out.startswith("2 sightings written"), lost.name in err) == (1, True, True)


def test_an_experiment_prints_a_line_for_each_row_saves_them_and_puts_one_live_only_when_told(run, tmp_path):
    gallery = Gallery("data", DrawnVision())
    populate(gallery)
    asked = ("--loss", "triplet, arcface", "--head", "whitening,projection", "--steps", "3", "--scores", "scores.csv")
    status, out, _ = run("experiment", *asked, "--json")
    rows = lines(out)
    assert (status, [row["loss"] for row in rows]) == (0, [None, "triplet", "arcface"])
    assert {(row["backbone"], row["rank1"], row["rank5"], row["map"]) for row in rows} == {("tiny", 1, 1, 1)}
    assert len((tmp_path / "scores.csv").read_text("utf-8").splitlines()) == 1 + 3 * 24
    assert "arcface steps=3, seed 0, on tiny (MIT" in run("experiment", "--show", "1", "--table", "table.tex")[1]
    assert "arcface" in (tmp_path / "table.tex").read_text("utf-8")

    assert "from starter to arcface steps=3" in run("put-live", "1", "3", "--dry-run")[1]
    assert (run("put-live", "1", "4")[0], gallery.models.live().id) == ("Run 1 has no row 4.", 1)
    assert "nabi runs --roll-back 1" in run("put-live", "1", "3")[1]
    promoted, experiment = run("runs")[1].splitlines()[:2]
    assert promoted.endswith("row 3 of run 1; model 2 went live: arcface steps=3 on tiny")
    assert experiment.endswith("whitening, triplet steps=3, arcface steps=3 · tiny; nothing went live")


def test_comparing_backbones_recommends_one_and_names_any_that_cannot_be_had(run, monkeypatch):
    monkeypatch.setitem(REGISTRY, "other", OTHER)
    populate(Gallery("data", DrawnVision()))
    status, out, err = run("compare-backbones", "other,other=nowhere")
    assert (status, "Recommended: stay with tiny" in out, "on other (MIT, " in out) == (1, True, True)
    assert "No row for other=nowhere: nowhere holds no model.safetensors." in err


def test_tune_backbone_gives_its_estimate_first_and_its_folder_is_a_backbone_for_a_papers_table(run, tmp_path):
    populate(Gallery("data", DrawnVision()))
    base = str(small_timm_folder(tmp_path / "base"))
    status, out, err = run(
        "tune-backbone", "mine", "--backbone", base, "--blocks", "ALL", "--epochs", "1", "--unseen", "2"
    )
    assert (status, "will take up to about" in err, "on 2 validation cats" in out.splitlines()[0]) == (0, True, True)
    assert run("experiment", "--backbone", "mine", "--head", "none", "--unseen", "2", "--paper", "paper")[0] == 0
    assert "tuned on none of the tested cats" in (tmp_path / "paper/protocol.txt").read_text("utf-8")
    assert run("tune-backbone", "other", "--blocks", "some")[0].startswith("The option blocks is wrong")


def test_watch_once_takes_each_file_once_and_names_a_bad_one(run, tmp_path, monkeypatch):
    monkeypatch.setattr("gallery.cameras.watching.SETTLED_SECONDS", 0.01)
    card = tmp_path / "card"
    card.mkdir()
    for name, data in {"cat.jpg": photo(10), "empty.jpg": photo(shot=1), "cut.jpg": photo(20)[:900]}.items():
        (card / name).write_bytes(data)
    code, out, err = run("watch", "card", "--colony", "Park", "--once")
    assert (code, out) == (1, "2 new files, 1 with no cat, 1 skipped; 1 sightings added.\n")
    assert "Skipped cut.jpg: The photo is damaged or cut off." in err
    (card / "next.jpg").write_bytes(photo(40))
    assert run("watch", "card", "--colony", "Dock", "--once")[0] == 0
    assert run("watch", "card", "--colony", "park", "--once")[:2] == (
        0,
        "0 new files, 0 with no cat, 0 skipped; 0 sightings added.\n",
    )
    assert [one.colony for one in Gallery("data").sightings.all()] == ["Park", "Dock"]
