"""Caddy with the shipped Caddyfile, and a stand-in for Gradio's tunnel. Both stay on loopback."""

import os
import socket
import ssl
import subprocess
from contextlib import contextmanager

from gradio.tunneling import BINARY_FILENAME

from benchmarks.driving import ROOT, wait_for
from tests.support.servers import TINY_COMMAND

READ_TUNNELS_PORT = 'while [ "$1" != -l ]; do shift; done; export TUNNELS_PORT=$2'  # from the client's arguments
CADDY_OPTIONS = """{
    admin off
    skip_install_trust
    auto_https disable_redirects
    ocsp_stapling off
}
"""


def caddy_command(folder, port, nabi_port):
    shipped = (ROOT / "Caddyfile").read_text("utf-8")
    assert "reverse_proxy nabi:7860" in shipped
    on_loopback = f"tls internal\n bind 127.0.0.1\n reverse_proxy 127.0.0.1:{nabi_port}"
    (folder / "Caddyfile").write_text(CADDY_OPTIONS + shipped.replace("reverse_proxy nabi:7860", on_loopback))
    settings = [f"NABI_DOMAIN=localhost:{port}", f"XDG_DATA_HOME={folder}", f"XDG_CONFIG_HOME={folder}"]
    return ["env", *settings, "caddy", "run", "--config", str(folder / "Caddyfile")]


def answers_https(port):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    try:
        with socket.create_connection(("127.0.0.1", port)) as plain:
            context.wrap_socket(plain, server_hostname="localhost").close()
    except OSError:
        return False
    return True


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def with_tunnel_client(folder, script):
    """An environment in which Gradio runs this script as its client, and so downloads nothing and asks no server."""
    client = folder / "hub/gradio/frpc" / BINARY_FILENAME
    client.parent.mkdir(parents=True)
    client.write_text(f"#!/bin/sh\n{READ_TUNNELS_PORT}\n{script}\n")
    client.chmod(0o700)
    return os.environ | {"HF_HOME": str(folder / "hub"), "GRADIO_SHARE_SERVER_ADDRESS": "127.0.0.1:1"}


@contextmanager
def serving_command(folder, environment, *words):
    """Yields what `nabi serve` printed at its start, on a new gallery in `folder`."""
    printed = folder / "printed"
    command = [*TINY_COMMAND, "serve", "--data", folder / "served", *map(str, words)]
    with printed.open("w") as out, running(command, env=environment, stdout=out, cwd=ROOT) as server:
        wait_for(lambda: "/join/" in printed.read_text("utf-8") or server.poll() is not None)
        yield printed.read_text("utf-8")
