"""A server in a thread, and the command with the tiny embedder."""

import re
import sys
import threading
from contextlib import contextmanager

import uvicorn

from benchmarks.driving import free_port, wait_for
from nabi.web.assembly import build_app

TINY_COMMAND = [sys.executable, "-m", "tests.support.command"]


@contextmanager
def serving(site, port=None):
    port = port or free_port()
    server = uvicorn.Server(
        uvicorn.Config(build_app(site), port=port, log_level="warning", timeout_graceful_shutdown=2)
    )
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        wait_for(lambda: server.started)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.should_exit = True
        thread.join()


def every_route(routes, prefix=""):
    for route in routes:
        inner = getattr(route, "routes", None) or getattr(getattr(route, "original_router", None), "routes", None)
        if inner:
            yield from every_route(inner, prefix + getattr(route, "path", ""))
        for method in getattr(route, "methods", None) or ():
            yield method, re.sub(r"\{[^}]*\}", "1", prefix + route.path)
