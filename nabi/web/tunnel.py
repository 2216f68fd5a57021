"""A temporary public address, through Gradio's tunnel."""

import io
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from urllib.parse import urlsplit

from nabi.hosting import Host
from reid_core.errors import NabiError


@contextmanager
def tunnel_to(host: Host) -> Iterator[str]:
    """Yields the public address. Gradio's client runs as a child process until the block ends."""
    from gradio.tunneling import CURRENT_TUNNELS

    try:
        yield _open(host)
    finally:
        with redirect_stdout(io.StringIO()):  # Gradio prints a line for each, even one that never opened
            for tunnel in CURRENT_TUNNELS:
                tunnel.kill()


def _open(host: Host) -> str:
    from gradio.networking import setup_tunnel

    local_name = str(urlsplit(host.address).hostname)
    try:
        with redirect_stderr(io.StringIO()):  # Gradio prints its client's whole log before it raises
            address = setup_tunnel(local_name, host.port, secrets.token_urlsafe(32), None, None)
    except Exception as error:  # Gradio raises many kinds, and several are plain Exceptions
        raise NabiError(
            "Gradio's tunnel did not open ({reason}); check the internet connection, or start without --share.",
            reason=str(error).strip().rpartition("\n")[2],
        ) from None
    # The client may report http://, though Gradio's servers answer by HTTPS.
    return f"https://{urlsplit(address.strip()).netloc}"
