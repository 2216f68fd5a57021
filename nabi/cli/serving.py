"""`nabi serve`, `invite` and `space`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from gallery.store.roles import OPERATOR, Role
from nabi.cli.terminal import DEFAULT_DATA, Data, open_gallery, warn
from nabi.hosting import PORT, SHARED_ADDRESS_FILE, Host, prepare_space
from nabi.reach import Reach


def serve(
    host: Annotated[str | None, typer.Option(help="0.0.0.0 lets other devices in. [default: 127.0.0.1]")] = None,
    port: Annotated[int, typer.Option(envvar="NABI_PORT", min=1, max=65535)] = PORT,
    share: Annotated[bool, typer.Option("--share", help="Also serve at a temporary public HTTPS address.")] = False,
    data: Data = DEFAULT_DATA,
) -> None:
    """Start the web app."""
    from nabi.web import server

    server.serve(data, Host.from_environment(os.environ, host, port), share=share)


def invite(
    name: str,
    role: Annotated[Role | None, typer.Option(help="[default: volunteer, or the role they have]")] = None,
    data: Data = DEFAULT_DATA,
) -> None:
    """Print a sign-in link. This is also the way back in for a locked-out admin."""
    gallery = open_gallery(data, create=True)
    token = gallery.people.invite(name, role, OPERATOR)
    host = replace(Host.from_environment(os.environ), shared=Host.last_address(gallery.folder, SHARED_ADDRESS_FILE))
    served_at = Host.last_address(gallery.folder)
    print(host.link(token, served_at))
    reach = host.reach(served_at)
    if reach is not Reach.PUBLIC:
        from nabi.labels import REACH_ADVICE
        from nabi.texts import ENGLISH

        warn(f"{ENGLISH.label(reach)} {ENGLISH(REACH_ADVICE[reach])}")


def space(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Write the files of a Hugging Face Space to a new folder."""
    prepare_space(folder)
    print(f"Upload it with: hf upload YOU/nabi {folder} . --repo-type space")
