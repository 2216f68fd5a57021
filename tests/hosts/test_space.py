import shutil
import sys

import pytest

from benchmarks.driving import Client, free_port, nabi, server_process, wait_for
from gallery.maintenance.backup.snapshots import BackupFolder
from nabi.hosting import Host
from tests.support.drawn import photo
from tests.support.servers import TINY_COMMAND

SECRET = "a secret of some length"
SPACE = {"SPACE_ID": "group/nabi", "NABI_HOST": "127.0.0.1", "NABI_ADMIN_TOKEN": SECRET}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({}, "takes no data"),
        ({"NABI_BACKUP": "."}, "holds no backup"),
        ({"NABI_DEMO": "1", "NABI_ADMIN_TOKEN": ""}, "secret"),
    ],
)
def test_a_space_that_would_lose_data_or_have_no_admin_does_not_start(tmp_path, settings, cause):
    done = nabi("serve", "--data", tmp_path / "data", "--port", free_port(), command=TINY_COMMAND, env=SPACE | settings)
    assert (done.returncode, cause in done.stderr) == (1, True)
    assert not (tmp_path / "data/record.sqlite").exists()


def test_links_on_a_space_use_its_direct_address():
    assert (
        Host.from_environment({"SPACE_HOST": "group-nabi.hf.space"}).link("t") == "https://group-nabi.hf.space/join/t"
    )


@pytest.mark.slow
def test_cats_and_cookies_outlive_a_wiped_disk_after_a_shutdown_and_after_a_kill(tmp_path):
    data, bucket = tmp_path / "data", BackupFolder(tmp_path / "bucket")
    nabi("backup", "--new", bucket.path, "--data", tmp_path / "laptop", command=TINY_COMMAND)
    settings, cookies = SPACE | {"NABI_BACKUP": str(bucket.path)}, None
    for coat, ending in enumerate(["shutdown", "kill", "last"], 1):
        with server_process(data, TINY_COMMAND, settings) as server:
            client = Client(server.url, cookies=cookies)
            if not cookies:
                assert SECRET not in server.next_line()
                client.post(f"/join/{SECRET}")
                cookies = client.cookies
            assert client.call("page_cats")["html"].count('class="tile"') == coat - 1
            client.upload("upload", {"cat.jpg": photo(coat)})
            before = bucket.names()
            assert client.call("name_new", sighting=coat, name=ending)["undo"]
            if ending == "kill":
                wait_for(lambda before=before: bucket.names() != before)
                server.process.kill()
        shutil.rmtree(data)


def test_the_spaces_files_start_the_app_and_hold_no_data(tmp_path):
    assert nabi("space", tmp_path / "space").returncode == 0
    assert "sdk: docker" in (tmp_path / "space/README.md").read_text("utf-8")
    assert {path.name for path in (tmp_path / "space").glob("*/")} == {"gallery", "nabi", "reid_core", "trainer"}
    assert "Start the web app" in nabi("--help", command=[sys.executable, str(tmp_path / "space/app.py")]).stdout
