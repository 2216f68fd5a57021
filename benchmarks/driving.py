"""Driving Nabi from outside, on loopback: the command, a server process, the page's calls and a browser."""

import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlencode

import httpx
from playwright.sync_api import Browser, sync_playwright

from gallery.gallery import Gallery
from gallery.store.roles import OPERATOR, Role

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-c", "from nabi.cli import main; main()"]
Environment = Mapping[str, str]
NO_VARIABLES: Environment = {}


def nabi(
    *words: object, command: Sequence[str] = COMMAND, env: Environment = NO_VARIABLES
) -> subprocess.CompletedProcess[str]:
    line = [*command, *map(str, words)]
    return subprocess.run(line, capture_output=True, text=True, cwd=ROOT, env={**os.environ, **env}, timeout=3600)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition: Callable[[], Any], seconds: float = 120) -> Any:
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.05)
    return found


@dataclass(frozen=True)
class Server:
    url: str
    process: subprocess.Popen[str]

    def next_line(self) -> str:
        return self.process.stdout.readline() if self.process.stdout else ""


@contextmanager
def server_process(data: Path, command: Sequence[str] = COMMAND, env: Environment = NO_VARIABLES) -> Iterator[Server]:
    port = free_port()
    line = [*command, "serve", "--data", str(data), "--port", str(port)]
    with subprocess.Popen(line, cwd=ROOT, env={**os.environ, **env}, stdout=subprocess.PIPE, text=True) as process:
        try:
            server = Server(f"http://127.0.0.1:{port}", process)
            server.next_line()
            httpx.get(f"{server.url}/healthz", timeout=60).raise_for_status()
            yield server
        finally:
            process.terminate()


def chromium_path() -> str | None:
    """The one on PATH, else None, which means Playwright's own."""
    found = [shutil.which(name) for name in ("chromium", "chromium-browser", "google-chrome")]
    return next((path for path in found if path), None)


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium_path())


class Client(httpx.Client):
    """Makes the calls that the page's script makes."""

    def __init__(self, url: str, **options: Any) -> None:
        super().__init__(base_url=url, timeout=120, **options)

    def join(self, gallery: Gallery, name: str, role: Role) -> Self:
        self.post(f"/join/{gallery.people.invite(name, role, OPERATOR)}")
        return self

    def call(self, handler: str, /, **fields: object) -> dict[str, Any]:
        """Each call is a new action, unless it is given the `_id` of an earlier one."""
        query = urlencode({"_id": secrets.token_hex(16), **fields}, doseq=True)
        response = self.post(f"/gradio_api/run/{handler}", json={"data": [query]})
        return response.raise_for_status().json()["data"][0]

    def store(self, data: bytes) -> str:
        """Returns the token for an action's `file` field."""
        return self.post("/upload", content=data).raise_for_status().json()["token"]

    def upload(self, handler: str, files: Mapping[str, bytes], /, **fields: object) -> dict[str, Any]:
        tokens = [self.store(data) for data in files.values()]
        return self.call(handler, file=tokens, file_name=list(files), **fields)

    def import_as_planned(self, handler: str, files: Mapping[str, bytes], /, **fields: object) -> dict[str, Any]:
        """Sends the files, waits for their plan, and presses Import."""
        plan = self.upload(handler, files, **fields)["facts"]["plan"]
        return self.call("start_import", id=plan, digest=self.digest_of(plan))

    def digest_of(self, plan: str) -> str:
        field = re.compile(r'name="digest" value="(\w+)"')
        return wait_for(lambda: field.search(self.call("page_plan", id=plan, step="cats")["html"]))[1]
