"""The real pip, an empty environment, and two indexes on loopback whose wheels hold a line or two."""

import os
import socket
import subprocess
import threading
import venv
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from benchmarks.driving import ROOT

pytestmark = pytest.mark.slow


def publish(index, name, version, build):
    """Like the real one, this torchvision imports only beside the same build of torch."""
    code = f"BUILD = {build!r}\n"
    if name == "torchvision":
        code += "import torch\nassert torch.BUILD == BUILD\n"
    (index / name).mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(index / name / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}.py", code)
        about = f"{name}-{version}.dist-info"
        wheel.writestr(f"{about}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{about}/RECORD", "")


@pytest.fixture
def indexes(tmp_path):
    for build in ("ordinary", "cpu"):
        publish(tmp_path / build, "torch", "2.9.0", build)
        publish(tmp_path / build, "torchvision", "0.24.0", build)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def installed_build(tmp_path, indexes):
    venv.create(tmp_path / "venv", symlinks=True, with_pip=True)
    python = tmp_path / "venv/bin/python"
    environment = {
        "PATH": str(python.parent),
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_INDEX_URL": f"{indexes}/ordinary",
        "PIP_NO_CACHE_DIR": "1",
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    }

    def install(cpu_index):
        command = [python, "-m", "nabi.installing", cpu_index, "torch", "torchvision"]
        subprocess.run(command, cwd=ROOT, env=environment, check=True)
        return subprocess.check_output([python, "-c", "import torchvision as t; print(t.BUILD)"], text=True).strip()

    return install


def test_without_a_gpu_the_cpu_build_is_installed_in_a_version_that_nabi_allows(installed_build, indexes, tmp_path):
    publish(tmp_path / "cpu", "torch", "9.0.0", "too new")
    assert installed_build(f"{indexes}/cpu") == "cpu"


def test_with_a_gpu_the_ordinary_build_is_installed(installed_build, indexes, tmp_path):
    (tmp_path / "venv/bin/nvidia-smi").touch(0o755)
    assert installed_build(f"{indexes}/cpu") == "ordinary"


def test_an_index_that_never_answers_gives_way_to_the_ordinary_build(installed_build):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert installed_build(f"http://127.0.0.1:{silent.getsockname()[1]}") == "ordinary"


def test_an_index_that_lacks_torchvision_gives_way_to_the_ordinary_build(installed_build, indexes, tmp_path):
    publish(tmp_path / "half", "torch", "2.9.0", "cpu")
    assert installed_build(f"{indexes}/half") == "ordinary"


def test_a_torch_beside_which_torchvision_fails_is_replaced(installed_build, indexes, tmp_path):
    publish(tmp_path / "cpu", "torch", "2.10.0", "another")
    assert installed_build(f"{indexes}/cpu") == "ordinary"
