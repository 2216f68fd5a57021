"""What every subcommand shares: the data folder, and the two output streams."""

import atexit
import json
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from reid_core.errors import NabiError

if TYPE_CHECKING:
    from gallery.gallery import Gallery

DEFAULT_DATA = Path("data")
LOG_SECONDS = 60  # a log or a notebook cannot show a bar, so it gets a line this often
CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f]")
Data = Annotated[Path, typer.Option(envvar="NABI_DATA", metavar="DIR", help="The data folder.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def open_gallery(data: Path, *, create: bool = False, lanes: int = 1) -> "Gallery":
    """Only commands that add something make a gallery, so that a mistyped folder is not taken for an empty one."""
    from gallery.gallery import Gallery
    from gallery.store.record import is_unused

    if not create and is_unused(data):
        raise NabiError("{folder} holds no gallery; start one with `nabi import` or `nabi serve`.", folder=data)
    return Gallery(data, lanes=lanes)


def gallery_or_empty(data: Path) -> "Gallery":
    """For questions that an empty gallery can answer. They leave no folder behind."""
    from gallery.store.record import is_unused

    if is_unused(data):
        warn(f"{data} holds no gallery yet, so this is the answer for an empty one.")
        data = Path(tempfile.mkdtemp())
        atexit.register(shutil.rmtree, data, ignore_errors=True)
    return open_gallery(data, create=True)


def warn(text: object) -> None:
    print(plain(text), file=sys.stderr)


def plain(text: object) -> str:
    """Replace control characters, so that a name cannot move the cursor or recolour the terminal."""
    return CONTROL_CHARACTER.sub("?", str(text))


def print_json(value: object) -> None:
    from pydantic_core import to_jsonable_python

    print(json.dumps(to_jsonable_python(value)), flush=True)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float, float | None], None]]:
    """Yields a function that shows a stage's name, the share of it that is done and, if known, the seconds left."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    written = time.monotonic()
    with Progress(*columns, console=console, redirect_stdout=False, refresh_per_second=4) as bar:
        task = bar.add_task("", total=1)

        def show(stage: str, share: float, seconds_left: float | None) -> None:
            nonlocal written
            doing = stage if seconds_left is None else f"{stage}, {timedelta(seconds=round(seconds_left))} left"
            bar.update(task, description=doing, completed=share)
            if not console.is_terminal and time.monotonic() > written + LOG_SECONDS:
                warn(f"{share:.0%}: {doing}")
                written = time.monotonic()

        yield show
