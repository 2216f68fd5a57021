import csv
import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from PIL import Image, ImageOps
from skimage import data

from benchmarks.driving import ROOT, Client, free_port
from gallery.gallery import Gallery

pytestmark = pytest.mark.slow

CELLS = [
    cell for cell in json.loads((ROOT / "docs/colab.ipynb").read_text("utf-8"))["cells"] if cell["cell_type"] == "code"
]


def test_the_notebooks_cells_run_twice_and_the_second_time_restores_from_drive(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("NABI_BACKBONE", "fast")
    for cat, picture in enumerate([data.chelsea, data.coffee, data.astronaut, data.rocket, data.camera, data.coins]):
        folder = tmp_path / "drive/photos" / "cat_individuals_dataset" / f"{cat + 1:04}"
        folder.mkdir(parents=True)
        for number, turn in enumerate((ImageOps.mirror, ImageOps.flip)):
            turn(Image.fromarray(picture())).save(folder / f"{number}.jpg")
    for session in range(2):
        # What the cells tagged "colab" would have set.
        names = {"DRIVE": tmp_path / "drive", "DATA": tmp_path / "data", "PORT": free_port(), "URL": ""}
        names |= {"UNSEEN": 2, "BY_PHOTO": False, "BASE": "live", "BLOCKS": "1", "EPOCHS": 1, "SEEDS": "0,1"}
        names["UNSEEN"] *= session == 0  # a second table would show nothing new
        try:
            for cell in CELLS:
                if "colab" not in cell["metadata"].get("tags", []):
                    exec("".join(cell["source"]), names)
                    if "link" in names and names["server"].poll() is None:
                        assert Client(f"http://127.0.0.1:{names['PORT']}").post(names["link"]).status_code == 303
        finally:
            if "server" in names:
                names["server"].terminate()
        assert names["report"]["cats"] == 6
        assert names["ranks"].shape == (12,)
        assert list(names["table"]["recipe"]) == ["whitening", "triplet", "arcface"]
        assert [len(lines) for lines in names["curves"].values()] == [2, 2, 3, 3]
        paper = list(csv.DictReader((tmp_path / "drive/paper/table.csv").read_text("utf-8-sig").splitlines()))
        assert [(line["Backbone"], line["Method"], line["Seeds"]) for line in paper] == [
            (backbone, *method)
            for backbone in ("fast", "tuned")
            for method in (("no head", "1"), ("whitening", "1"), ("subcenter-arcface", "2"), ("triplet", "2"))
        ]
        assert Gallery(tmp_path / "data").check().sightings == 12
        if session == 0:  # leave only the backup, so that the second session has to restore
            shutil.rmtree(tmp_path / "data")
            shutil.rmtree(tmp_path / "drive/photos")
