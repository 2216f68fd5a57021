"""`nabi import`, `watch`, `identify` and `export`."""

from contextlib import ExitStack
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
    from gallery.cameras.receiving import Received
    from gallery.importing.applying import ImportReport
    from gallery.recognition.identification import Answer


def import_(
    source: Path,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the plan, and store nothing.")] = False,
    save_plan: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Write the plan's choices, to edit. It implies --dry-run.")
    ] = None,
    plan: Annotated[Path | None, typer.Option(exists=True, dir_okay=False, help="Go by these choices.")] = None,
    time_zone: Annotated[str, typer.Option(help="First set the gallery's time zone, such as Asia/Seoul.")] = "",
    data: Data = DEFAULT_DATA,
) -> None:
    """Enrol a folder with one subfolder a cat, a ZIP of one, a roster, or a CSV with the columns file and cat."""
    from trainer.jobs.priority import yield_the_processor

    yield_the_processor()  # before numpy is imported, so that its threads get the low priority too
    from gallery.importing.choices import NOTHING_CHOSEN, remembered
    from gallery.importing.photos import Looks
    from gallery.importing.sources import open_source
    from gallery.recognition.prefetching import THREADS
    from gallery.store.files import write_whole
    from gallery.store.record import has_gallery
    from gallery.store.scratch_copy import scratch_copy
    from nabi.cli.plans import choices_text, print_plan, read_choices

    choices = read_choices(plan) if plan else NOTHING_CHOSEN
    only_shows = dry_run or save_plan is not None
    with ExitStack() as stack:
        folder = stack.enter_context(scratch_copy(data)) if only_shows else data
        # A source that is refused must not leave a new data folder behind.
        gallery = open_gallery(folder, lanes=THREADS) if has_gallery(folder) else None
        rows = stack.enter_context(open_source(source, choices, remembered(gallery.record) if gallery else None))
        if not save_plan:
            rows.require_rows()
        gallery = gallery or open_gallery(folder, create=True, lanes=THREADS)
        if time_zone:
            gallery.change_settings(time_zone=time_zone)
        with progress_bar() as show:

            def progress(done: int, total: int) -> None:
                show(f"{done}/{total}", done / total, None)

            drawn = gallery.plan_import(rows, choices, Looks(progress))
            report = None if only_shows else gallery.apply_plan(drawn, progress=progress)
    if report:
        _print_import(report)
    else:
        print_plan(drawn)
    if save_plan:
        write_whole(save_plan, choices_text(drawn).encode())
    if report and report.failure:
        raise report.failure
    if (report or drawn).skipped:
        raise typer.Exit(1)


def _print_import(report: "ImportReport") -> None:
    from nabi.cli.plans import SKIPPED_NAMED, remark_lines

    if report.left_out_columns:
        warn(f"These columns are left out: {', '.join(report.left_out_columns)}. To keep one, use --save-plan.")
    if report.ignored:
        warn(f"Ignored, since they are not photos: {', '.join(report.ignored)}.")
    for line in remark_lines(report.remarks):
        warn(line)
    for line in remark_lines(report.skipped, SKIPPED_NAMED):
        warn(f"Skipped {line}")
    print(f"{report.added} sightings added, {report.known} already known, {len(report.skipped)} skipped.")
    others = {
        "Rows with details only": report.details_only,
        "Other animals, left out": report.other_animals,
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


def watch(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    colony: Annotated[str, typer.Option(help="Where the camera stands.")],
    once: Annotated[bool, typer.Option("--once", help="Take what is there, and end.")] = False,
    data: Data = DEFAULT_DATA,
) -> None:
    """Take in a camera's frames and clips as they arrive in a folder. Its files are never changed or deleted."""
    from trainer.jobs.priority import yield_the_processor

    yield_the_processor()
    from gallery.cameras.receiving import Received
    from gallery.cameras.watching import Watcher
    from gallery.recognition.prefetching import THREADS

    gallery = open_gallery(data, create=True, lanes=THREADS)
    colonies = [one.id for one in gallery.colonies.all()]
    camera = gallery.cameras.for_the_command(folder, colony)
    if camera.colony_id not in colonies:
        warn(f"The colony “{camera.colony}” is new, and was added.")
    total = Received()

    def report(batch: Received) -> None:
        nonlocal total
        for file in batch.bad:
            warn(f"Skipped {file.name}: {file.reason}")
        if once:
            total += batch
        elif batch.files:
            _print_received(batch)

    watcher = Watcher(gallery.receiving, camera, report)
    if not once:
        warn(f"Watching {camera.folder}. Press Ctrl+C to stop.")
        watcher.run()
        raise typer.Exit(1)  # it ends only if its camera was removed
    watcher.once()
    for path in watcher.waiting:
        warn(f"Left for the next time, since it is still being written: {path}")
    _print_received(total)
    if total.bad:
        raise typer.Exit(1)


def _print_received(received: "Received") -> None:
    counts = f"{received.files} new files, {received.empty} with no cat, {len(received.bad)} skipped"
    print(f"{counts}; {received.added} sightings added.", flush=True)


def identify(
    sources: Annotated[list[str], typer.Argument(metavar="SOURCE...")],
    colony: Annotated[str, typer.Option(help="Search this colony's cats only.")] = "",
    together: Annotated[bool, typer.Option("--together", help="All the photos show one cat.")] = False,
    json: Json = False,
    data: Data = DEFAULT_DATA,
) -> None:
    """Identify photos and clips, or the rows of a CSV with the column file. Stores nothing."""
    from gallery.batch_identify import read_questions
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
        origin = " (from another colony)" if candidate == answer.elsewhere else ""
        print(f"  {candidate.score:5.2f}  {candidate.cat.label}{origin}")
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
        for candidate in answer.candidates
        if candidate.probability is not None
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
