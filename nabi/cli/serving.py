"""`nabi serve`, `invite` and `space`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from gallery.store.roles import OPERATOR, Role
from nabi.cli.terminal import DEFAULT_DATA, Data, open_gallery
from nabi.hosting import PORT, Host, prepare_space


def serve(
    host: Annotated[str | None, typer.Option(help="0.0.0.0 lets other devices in. [default: 127.0.0.1]")] = None,
    port: Annotated[int, typer.Option(envvar="NABI_PORT", min=1, max=65535)] = PORT,
    data: Data = DEFAULT_DATA,
) -> None:
    """Start the web app."""
    from nabi.web import server

    server.serve(data, Host.from_environment(os.environ, host, port))


def invite(
    name: str,
    role: Annotated[Role | None, typer.Option(help="[default: volunteer, or the role they have]")] = None,
    data: Data = DEFAULT_DATA,
) -> None:
    """Print a sign-in link. This is also the way back in for a locked-out admin."""
    gallery = open_gallery(data, create=True)
    token = gallery.people.invite(name, role, OPERATOR)
    host = Host.from_environment(os.environ)
    print(host.link(token, Host.last_address(gallery.folder)))


def space(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Write the files of a Hugging Face Space to a new folder."""
    prepare_space(folder)
    print(f"Upload it with: hf upload YOU/nabi {folder} . --repo-type space")
