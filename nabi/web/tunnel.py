"""A temporary public address, through Gradio's tunnel."""

import io
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from urllib.parse import urlsplit

from reid_core.errors import NabiError


@contextmanager
def tunnel_to(listener: socket.socket) -> Iterator[str]:
    """Yields the public address. Gradio's client runs as a child process until the block ends."""
    from gradio.tunneling import CURRENT_TUNNELS

    try:
        yield _open(*listener.getsockname())
    finally:
        with redirect_stdout(io.StringIO()):  # Gradio prints a line for each, even one that never opened
            for tunnel in CURRENT_TUNNELS:
                tunnel.kill()


def _open(interface: str, port: int) -> str:
    from gradio.networking import setup_tunnel

    try:
        with redirect_stderr(io.StringIO()):  # Gradio prints its client's whole log before it raises
            address = setup_tunnel(interface, port, secrets.token_urlsafe(32), None, None)
    except Exception as error:  # Gradio raises many kinds, and several are plain Exceptions
        raise NabiError(
            "Gradio's tunnel did not open ({reason}); check the internet connection, or start without --share.",
            reason=str(error).strip().rpartition("\n")[2],
        ) from None
    # The client may report http://, though Gradio's servers answer by HTTPS.
    return f"https://{urlsplit(address.strip()).netloc}"
