import shutil
import subprocess
import sys

import pytest
from PIL import Image
from skimage import data

from benchmarks.driving import ROOT, Client, server_process
from gallery.gallery import Gallery
from gallery.store.roles import Role
from nabi.hosting import PACKAGES, SPACE_FILES
from tests.support.drawn import saved

pytestmark = pytest.mark.slow

# Runs the installed copy, and stops at the first attempt to reach another machine.
GUARDED = """
import os, sys
os.chdir({target!r}); sys.path[0] = {target!r}
def guard(event, details):
    host = {{"socket.getaddrinfo": lambda: details[0], "socket.connect": lambda: details[1][0]}}.get(event, str)()
    if host not in ("", "127.0.0.1", None):
        print("outside connection:", host, file=sys.stderr, flush=True); os._exit(99)
sys.addaudithook(guard)
import nabi.cli, reid_core
assert nabi.cli.__file__.startswith({target!r}) and reid_core.__file__.startswith({target!r})
nabi.cli.main()
"""


@pytest.mark.parametrize("form", ["wheel", "git"])
def test_an_install_outside_the_checkout_identifies_a_cat_and_calls_nobody(tmp_path, form):
    source, target = tmp_path / "source", tmp_path / "site"
    for package in PACKAGES:
        shutil.copytree(ROOT / package, source / package, ignore=shutil.ignore_patterns("__pycache__"))
    for name in (*SPACE_FILES, "README.md"):
        shutil.copy(ROOT / name, source)
    pip = [sys.executable, "-m", "pip", "--quiet"]
    if form == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, source], check=True)
        wanted = next(tmp_path.glob("nabi_reid-*.whl"))
    else:
        for words in ("init -q", "add .", "-c user.name=test -c user.email=test@example.org commit -qm copy"):
            subprocess.run(["git", *words.split()], cwd=source, check=True)
        wanted = f"git+{source.as_uri()}"
    subprocess.run([*pip, "install", "--no-deps", "--target", target, wanted], check=True)

    gallery, cat = Gallery(tmp_path / "data"), Image.fromarray(data.chelsea())
    gallery.vision.load(gallery.models.live().backbone)  # the one download
    command = [sys.executable, "-c", GUARDED.format(target=str(target))]
    with server_process(gallery.folder, command) as server:
        client = Client(server.url, headers={"accept-language": "ko"}).join(gallery, "Mina", Role.VOLUNTEER)
        assert {client.get(path).status_code for path in ("/", "/nabi/app.js", "/nabi/nabi.css")} == {200}
        client.upload("upload", {"cat.png": saved(cat, "PNG")})
        client.call("name_new", sighting=1, name="Chelsea")
        client.upload("upload", {"cat.jpg": saved(cat.crop((10, 0, 440, 290)))})
        assert "Chelsea 같아요" in client.call("page_answer", visit=2)["html"]
