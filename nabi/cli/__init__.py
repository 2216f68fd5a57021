"""The `nabi` command. Each subcommand imports what it needs when it runs, so that `--help` is quick."""

import io
import logging
import sys
from importlib import import_module

import typer

from nabi.cli import maintenance, models, photos, serving

TRAINING_COMMANDS = {
    "train": "Fit a head, compare it on held-out cats, calibrate, and go live.",
    "evaluate": "Print the open-set report of the live model.",
    "runs": "List the training runs, or roll back to an earlier model.",
    "settings": "Show or change the stranger rate and automatic retraining.",
}
EXPERIMENT_COMMANDS = {
    "experiment": "Measure every combination of the options and backbones that are listed. Nothing goes live.",
    "sweep": "An experiment on learning rates, weight decays and the loss's own margin, with the best row first.",
    "compare-backbones": "Compare backbones with the live one on this gallery, and recommend one.",
    "put-live": "Put a row of an experiment live, and say what that changes.",
}
TUNING_COMMANDS = {"tune-backbone": "Train a backbone on this gallery's cats, and write it to a folder."}


def build(words: list[str]) -> typer.Typer:
    app = typer.Typer(help="Which cat is this, or is it new?", add_completion=False, rich_markup_mode=None)
    app.command("serve")(serving.serve)
    app.command("import")(photos.import_)
    app.command("watch")(photos.watch)
    app.command("identify")(photos.identify)
    app.command("export")(photos.export)
    app.command("export-model")(models.export_model)
    app.command("export-embeddings")(models.export_embeddings)
    app.command("invite")(serving.invite)
    app.command("check")(maintenance.check)
    app.command("backup")(maintenance.backup)
    app.command("restore")(maintenance.restore)
    app.command("erase")(maintenance.erase)
    app.command("space")(serving.space)
    by_module = {"training": TRAINING_COMMANDS, "experiments": EXPERIMENT_COMMANDS, "tuning": TUNING_COMMANDS}
    for module, commands in by_module.items():
        for name, summary in commands.items():
            # Their options come from the trainer's types, which are slow to import, so only the called one is loaded.
            if words and words[0] == name:
                app.command(name, help=summary)(getattr(import_module(f"nabi.cli.{module}"), name.replace("-", "_")))
            else:
                app.command(name, help=summary)(_listed_only)
    return app


def _listed_only() -> None:
    """Stands for a subcommand that `nabi --help` lists, and that is not being run."""


def main(words: list[str] | None = None) -> None:
    words = sys.argv[1:] if words is None else words
    logging.basicConfig(format="%(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Escape the letters that the console cannot show, so that printing a name never raises an error.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        command = typer.main.get_command(build(words))
        command(words or ["--help"], prog_name="nabi")
    except Exception as error:
        from gallery.store.error_messages import explain

        sys.exit(str(explain(error)))
