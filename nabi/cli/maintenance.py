"""`nabi check`, `backup`, `restore` and `erase`."""

from pathlib import Path
from typing import Annotated

import typer

from gallery.store.consent import Consent, Unconfirmed
from gallery.store.roles import OPERATOR
from nabi.cli.terminal import DEFAULT_DATA, Data, Json, open_gallery, plain, print_json, warn
from reid_core.errors import NabiError

Folder = Annotated[Path, typer.Argument(metavar="DIR")]


def check(json: Json = False, data: Data = DEFAULT_DATA) -> None:
    """Verify the database, the files and the features."""
    checkup = open_gallery(data).check()
    problems = [str(problem) for problem in checkup.problems]
    if json:
        print_json(vars(checkup) | {"problems": problems})
    else:
        print(f"{checkup.cats} cats, {checkup.photos} photos, {checkup.sightings} sightings.")
        for problem in problems or ["No problems."]:
            print(plain(problem))
    if problems:
        raise typer.Exit(1)


def backup(
    folder: Folder,
    new: Annotated[
        bool, typer.Option("--new", help="Start a gallery if there is none, to prepare NABI_BACKUP.")
    ] = False,
    data: Data = DEFAULT_DATA,
) -> None:
    """Make a full, consistent copy. Later copies to the same folder add only what is new."""
    backed_up = open_gallery(data, create=new).back_up(folder)
    print(f"Snapshot {backed_up.snapshot.name} is in {folder}.")
    if backed_up.is_on_own_disk:
        warn("That folder is on the gallery's own disk, so it is no help if the disk fails.")
    for warning in backed_up.warnings:
        warn(warning)
    if backed_up.warnings:
        raise typer.Exit(1)


def restore(
    folder: Folder,
    allow_lost: Annotated[
        bool, typer.Option("--allow-lost", envvar="NABI_ALLOW_LOST", help="Accept a snapshot that lacks some photos.")
    ] = False,
    data: Data = DEFAULT_DATA,
) -> None:
    """Restore the newest snapshot into a data folder that holds no gallery."""
    from gallery.maintenance.backup import restoring

    try:
        restored = restoring.restore(folder, data, allow_lost=allow_lost)
    except restoring.FilesLost as offer:
        raise NabiError(f"{offer} To accept that, add --allow-lost.") from None
    for warning in restored.warnings:
        warn(warning)
    print(f"Restored the snapshot of {restored.snapshot.made_at} to {data}.")
    print(f"{restored.cats} cats, {restored.photos} photos, {restored.sightings} sightings.")
    if restored.members:
        print("These people have access. Revoke any who have lost it since that snapshot:")
    for member in restored.members:
        print(plain(f"  {member.name} ({member.role})"))


def erase(
    text: str,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    data: Data = DEFAULT_DATA,
) -> None:
    """Erase a text, such as an address, from notes, messages and the history, for good."""
    gallery = open_gallery(data)
    try:
        erased = gallery.erase(text)
    except Unconfirmed as question:
        if not yes:
            typer.confirm(f"{question} Erase it?", abort=True, err=True)
        erased = gallery.erase(text, OPERATOR.agreeing(Consent.ERASE))
    print(f"Places that held the text: {erased.places}.")
    for warning in erased.warnings:
        warn(warning)
    if erased.warnings:
        raise typer.Exit(1)
