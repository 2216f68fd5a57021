"""`nabi check`, `backup` and `restore`."""

from pathlib import Path
from typing import Annotated

import typer

from nabi.cli.terminal import DEFAULT_DATA, Data, Json, gallery_or_empty, open_gallery, print_json, warn

Folder = Annotated[Path, typer.Argument(metavar="DIR")]


def check(json: Json = False, data: Data = DEFAULT_DATA) -> None:
    """Verify the database, the files and the features."""
    checkup = gallery_or_empty(data).check()
    if json:
        print_json(checkup)
    else:
        print(f"{checkup.cats} cats, {checkup.photos} photos, {checkup.sightings} sightings.")
        for problem in checkup.problems or ["No problems."]:
            print(problem)
    if checkup.problems:
        raise typer.Exit(1)


def backup(
    folder: Folder,
    new: Annotated[
        bool, typer.Option("--new", help="Start a gallery if there is none, to prepare NABI_BACKUP.")
    ] = False,
    data: Data = DEFAULT_DATA,
) -> None:
    """Make a full, consistent copy. Later copies to the same folder add only what is new."""
    snapshot = open_gallery(data, create=new).back_up(folder)
    print(f"Snapshot {snapshot.name} is in {folder}.")
    if snapshot.lost:
        warn(f"{len(snapshot.lost)} files are missing or damaged in the gallery itself; `nabi check` names them.")
        raise typer.Exit(1)


def restore(
    folder: Folder,
    allow_lost: Annotated[
        bool, typer.Option("--allow-lost", envvar="NABI_ALLOW_LOST", help="Accept a snapshot that lacks some photos.")
    ] = False,
    data: Data = DEFAULT_DATA,
) -> None:
    """Restore the newest complete snapshot into a data folder that holds no gallery."""
    from gallery.maintenance.backup import restoring

    restored = restoring.restore(folder, data, allow_lost=allow_lost)
    for name in restored.passed_over:
        warn(f"The snapshot {name} is damaged, and was passed over.")
    if restored.lost:
        warn(f"{len(restored.lost)} files are lost; `nabi check` names them.")
    print(f"Restored the snapshot of {restored.snapshot.made_at} to {data}.")
