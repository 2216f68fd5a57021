"""Starting and stopping the server."""

import gc
import io
import logging
import os
import signal
import socket
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import segno
from filelock import FileLock, Timeout

from gallery.gallery import Gallery
from gallery.maintenance.backup.mirror import Mirror, prepare
from nabi.hosting import SHARED_ADDRESS_FILE, THIS_MACHINE, Host
from nabi.reach import Reach
from nabi.texts import ENGLISH
from nabi.web.site import Site
from nabi.web.tunnel import tunnel_to
from nabi.web.upkeep import Upkeep
from reid_core.errors import NabiError

SHUTDOWN_SECONDS = 5  # how long open requests may still take
ANY_FREE_PORT = 0


def serve(data: Path, host: Host, *, share: bool = False) -> None:
    host.refuse_if_unsafe()
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
    # By default this signal, which uvicorn raises again, would end us before the last backup and the tunnel's close.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    data.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        only_server = FileLock(data / "server.lock").acquire(blocking=False)
    except Timeout:
        raise NabiError("Another server is already running on {folder}.", folder=data) from None
    with only_server, ExitStack() as until_the_end:
        listeners = [until_the_end.enter_context(_listen(host))]
        if share:
            # A client that outlives a killed server must not lead to the next one, so it gets a port of its own.
            listeners.append(until_the_end.enter_context(_listen(Host(THIS_MACHINE, ANY_FREE_PORT))))
            host = until_the_end.enter_context(_sharing(data, host, listeners[-1]))
        _run(open_site(data, host), listeners)


@contextmanager
def _sharing(data: Path, host: Host, listener: socket.socket) -> Iterator[Host]:
    with tunnel_to(listener) as address:
        try:
            # NABI_URL would tie every page to that one address.
            yield replace(host, url=None, shared=address)
        finally:
            (data / SHARED_ADDRESS_FILE).unlink(missing_ok=True)


def open_site(data: Path, host: Host) -> Site:
    if host.backup:
        prepared = prepare(host.backup, data, allow_lost=host.allow_lost)
        gallery = Gallery(data)
        mirror = Mirror(gallery.record, host.backup)
        mirror.begin(may_claim=prepared.may_claim)
        site = Site(gallery, host, mirror, start_warnings=prepared.warnings)
    else:
        site = Site(Gallery(data), host)
    host.note_address(data)
    return site


def _listen(host: Host) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host.interface else socket.AF_INET
        listener = socket.create_server((host.interface, host.port), family=family)
    except OSError as error:
        # A failed look-up of a name has a negative number, which strerror does not know.
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error
        raise NabiError("Nabi cannot listen on {address} ({reason}).", address=host.address, reason=reason) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _run(site: Site, listeners: list[socket.socket]) -> None:
    gallery = site.gallery
    host = site.host
    token = gallery.people.first_admin_link(host.admin_secret)
    with ThreadPoolExecutor(1) as pool:  # the networks and the index load while Gradio is imported
        warm = pool.submit(_warm_up, gallery)
        import uvicorn

        from nabi.web.assembly import build_app

        app = build_app(site)
        warm.result()
    gc.freeze()  # the libraries' millions of objects live for ever, and a large page's collections need not walk them
    _announce(host, token)
    upkeep = Upkeep(site)
    upkeep.start()
    try:
        # No access log: links hold tokens.
        config = uvicorn.Config(app, log_level="warning", access_log=False, timeout_graceful_shutdown=SHUTDOWN_SECONDS)
        uvicorn.Server(config).run(listeners)
    finally:
        upkeep.stop()


def _announce(host: Host, first_admin_token: str | None) -> None:
    print(f"Nabi is at {host.url or host.address}")
    if host.shared:
        print(f"Phones reach it at {host.shared}")
        print(_qr_code(host.shared))
        print("Photos and sign-ins pass through Gradio's servers, which can read them.")
        print(ENGLISH.label(Reach.TEMPORARY))
    if first_admin_token:
        # The admin knows their own secret, so keep it out of the log.
        token = "<NABI_ADMIN_TOKEN>" if host.admin_secret else first_admin_token
        print("Sign in as the first admin:", host.link(token))
    sys.stdout.flush()


def _qr_code(address: str) -> str:
    drawn = io.StringIO()
    segno.make(address).terminal(out=drawn, compact=True)
    return drawn.getvalue()


def _warm_up(gallery: Gallery) -> None:
    gallery.load_networks()
    try:
        with gallery.index.current():
            pass
    except NabiError as error:  # a damaged head is mended on the Admin tab, so the server must come up
        logging.getLogger(__name__).error("%s", error)
