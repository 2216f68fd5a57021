"""Servers on loopback: in a thread, or as the real command in a process."""

import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

import httpx
import uvicorn

from gallery.roles import OPERATOR

ROOT = Path(__file__).parents[2]
TINY_COMMAND = [sys.executable, "-m", "tests.support.command"]
REAL_COMMAND = [sys.executable, "-c", "from nabi.cli import main; main()"]


def nabi(*words, command=TINY_COMMAND, env=None, **options):
    words = [*command, *map(str, words)]
    return subprocess.run(words, capture_output=True, text=True, cwd=ROOT, env=os.environ | (env or {}), **options)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.05)
    return found


@contextmanager
def serving(site):
    from nabi.web.assembly import build_app

    port = free_port()
    server = uvicorn.Server(uvicorn.Config(build_app(site), port=port, log_level="warning"))
    thread = threading.Thread(target=server.run)
    thread.start()
    site.ready.set()
    try:
        wait_for(lambda: server.started)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.should_exit = server.force_exit = True
        thread.join()


@contextmanager
def server_process(data, command=TINY_COMMAND, env=None):
    """Yields the process, once it answers at its `url`."""
    port = free_port()
    words = [*command, "serve", "--data", str(data), "--port", str(port)]
    with subprocess.Popen(words, cwd=ROOT, env=os.environ | (env or {}), stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline().startswith("Nabi is at")
            process.url = f"http://127.0.0.1:{port}"
            assert httpx.get(f"{process.url}/healthz", timeout=60).status_code == 200
            yield process
        finally:
            process.terminate()


class Client(httpx.Client):
    """Makes the calls that the page's script makes."""

    def __init__(self, url, **options):
        super().__init__(base_url=url, timeout=60, **options)

    def join(self, gallery, name, role):
        assert self.post(f"/join/{gallery.people.invite(name, role, OPERATOR)}").status_code == 303
        return self

    def call(self, handler, /, **fields):
        response = self.post(f"/gradio_api/run/{handler}", json={"data": [urlencode(fields, doseq=True)]})
        return response.raise_for_status().json()["data"][0]

    def send(self, handler, files, /, **fields):
        paths = [
            self.post("/gradio_api/upload", files={"files": (os.urandom(8).hex(), data)}).json()[0]
            for data in files.values()
        ]
        return self.call(handler, file=paths, file_name=list(files), **fields)
