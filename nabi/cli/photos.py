"""`nabi import`, `identify` and `export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nabi.cli.terminal import (
    DEFAULT_DATA,
    Data,
    Json,
    gallery_or_empty,
    open_gallery,
    plain,
    print_json,
    progress_bar,
    warn,
)

if TYPE_CHECKING:
    from gallery.recognition.identification import Answer
    from gallery.transfer.import_report import ImportReport


def import_(
    source: Path,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the plan, and store nothing.")] = False,
    data: Data = DEFAULT_DATA,
) -> None:
    """Enrol a folder with one subfolder a cat, a ZIP of one, or a CSV with the columns file and cat."""
    from trainer.jobs.priority import yield_the_processor

    yield_the_processor()  # before numpy is imported, so that its threads get the low priority too
    from gallery.recognition.prefetching import THREADS
    from gallery.transfer.sources import open_source

    if dry_run:
        _print_plan(source, data)
        return
    with open_source(source) as rows, progress_bar() as show:
        gallery = open_gallery(data, create=True, lanes=THREADS)
        report = gallery.import_from(rows, progress=lambda done, total: show(f"{done}/{total}", done / total))
    _print_import(report)
    if report.failure:
        raise report.failure
    if report.skipped:
        raise typer.Exit(1)


def _print_plan(source: Path, data: Path) -> None:
    from gallery.store.scratch_copy import scratch_copy
    from gallery.transfer.looks import Looks
    from gallery.transfer.planning import refuse_if_empty
    from gallery.transfer.sources import open_source
    from nabi.cli.plans import print_plan

    with open_source(source) as rows, scratch_copy(data) as copy, progress_bar() as show:
        refuse_if_empty(rows)
        gallery = open_gallery(copy, create=True)
        looks = Looks(lambda done, total: show(f"{done}/{total}", done / total))
        preview = gallery.preview_import(rows, gallery.plan_import(rows, looks=looks), looks=looks)
    print_plan(preview)
    if preview.left_out:
        raise typer.Exit(1)


def _print_import(report: "ImportReport") -> None:
    if report.unknown_columns:
        warn(f"These columns are not known, and are kept as notes: {', '.join(report.unknown_columns)}.")
    if report.ignored:
        warn(f"Ignored, since they are not photos: {', '.join(report.ignored)}.")
    for label, remark in report.remarks:
        warn(f"{label}: {remark}")
    for label, error in report.skipped:
        warn(f"Skipped {label}: {error}")
    print(f"{report.added} sightings added, {report.known} already known, {len(report.skipped)} skipped.")
    others = {
        "Rows with details only": report.details_only,
        "Stayed deleted": report.stayed_deleted,
        "Ignored": len(report.ignored),
        "Not reached": report.not_reached,
    }
    for heading, count in others.items():
        if count:
            print(f"{heading}: {count}.")
    for heading, cats in (("Cats made", report.cats_made), ("Cats added to", report.cats_added_to)):
        if cats:
            print(plain(f"{heading} ({len(cats)}): {', '.join(cat.label for cat in cats)}."))


def identify(
    sources: Annotated[list[str], typer.Argument(metavar="SOURCE...")],
    colony: Annotated[str, typer.Option(help="Search this colony's cats only.")] = "",
    together: Annotated[bool, typer.Option("--together", help="All the photos show one cat.")] = False,
    json: Json = False,
    data: Data = DEFAULT_DATA,
) -> None:
    """Identify photos and clips, or the rows of a CSV with the column file. Stores nothing."""
    from gallery.transfer.batch_identify import read_questions
    from nabi.answers import answer_json

    questions = read_questions(sources, colony, together=together)
    gallery = gallery_or_empty(data)
    gallery.catch_up()
    for name in dict.fromkeys(question.colony for question in questions if question.colony):
        if not gallery.colonies.has_cats(name):
            warn(f"No cat is in the colony “{name}”, so all cats are searched.")
    failed = False
    for reply in gallery.identify_files(questions):
        if reply.answer is None:
            failed = True
            warn(f"{reply.files[0]}: {reply.error}")
            if json:
                print_json({"files": reply.files, "error": str(reply.error)})
        elif json:
            print_json({"files": reply.files, **answer_json(reply.answer)})
        else:
            _print_answer(reply.files, reply.answer)
    if failed:
        raise typer.Exit(1)


def _print_answer(files: list[str], answer: "Answer") -> None:
    heading = f"{', '.join(files)}: {answer.verdict}"
    if not answer.cats_found:
        heading += " (no cat found)"
    print(plain(heading))
    for candidate in answer.candidates:
        print(f"  {candidate.score:5.2f}  {candidate.cat.label}")
    if other := answer.elsewhere:
        print(f"  {other.score:5.2f}  {other.cat.label} (from another colony)")
    _print_probabilities(answer)
    for further in answer.others:
        _print_answer([f"{', '.join(files)} (another cat)"], further)


def _print_probabilities(answer: "Answer") -> None:
    """On a line of their own, so that each cat's line stays a cosine and a name."""
    from nabi.texts import ENGLISH

    if not answer.candidates or answer.new_probability is None:
        return
    outcomes = [
        f"{candidate.cat.label} {ENGLISH.chance(candidate.probability)}"
        for candidate in [*answer.candidates, answer.elsewhere]
        if candidate and candidate.probability is not None
    ]
    outcomes.append(f"a new cat {ENGLISH.chance(answer.new_probability)}")
    print(plain(f"  Probability: {', '.join(outcomes)}"))


def export(out: Annotated[Path, typer.Argument(metavar="OUT.zip")], data: Data = DEFAULT_DATA) -> None:
    """Write the photos and a CSV that `nabi import` reads back."""
    if out.suffix.lower() != ".zip":
        raise typer.BadParameter("the name must end in .zip")
    report = open_gallery(data).export(out)
    for one in report.left_out:
        warn(f"Left out {one.label}: {one.reason}")
    print(f"{report.sightings} sightings written to {out}.")
    if report.left_out:
        print(f"Left out, and listed in the ZIP: {len(report.left_out)}.")
        raise typer.Exit(1)
