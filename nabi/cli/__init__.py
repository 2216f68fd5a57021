"""The `nabi` command. Each subcommand imports what it needs when it runs, so that `--help` is quick."""

import io
import logging
import sys
from importlib import import_module

import typer

from nabi.cli import keeping, photos, serving

TRAINING = {
    "train": "Fit a head, compare it on held-out cats, calibrate, and go live.",
    "evaluate": "Print the open-set report of the live model.",
    "sweep": "Rank learning rates, weight decays and margins on held-out cats.",
    "runs": "List the training runs, or roll back to an earlier model.",
    "settings": "Show or change the stranger rate and automatic retraining.",
}


def build(words: list[str]) -> typer.Typer:
    app = typer.Typer(help="Which cat is this, or is it new?", add_completion=False, rich_markup_mode=None)
    app.command("serve")(serving.serve)
    app.command("import")(photos.import_)
    for command in (photos.identify, photos.export, serving.invite, keeping.check, keeping.backup, keeping.restore):
        app.command()(command)
    app.command()(serving.space)
    for name, summary in TRAINING.items():
        # Their options come from the trainer's own types, which take a while to import.
        function = getattr(import_module("nabi.cli.training"), name) if words[:1] == [name] else lambda: None
        app.command(name, help=summary)(function)
    return app


def main(words: list[str] | None = None) -> None:
    words = sys.argv[1:] if words is None else words
    logging.basicConfig(format="%(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console that lacks a name's letters must not end the command
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        typer.main.get_command(build(words))(words or ["--help"], prog_name="nabi")
    except Exception as error:
        from gallery.store.error_messages import explain

        sys.exit(str(explain(error)))
