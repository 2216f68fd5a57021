"""An import's plan as text: what `--dry-run` prints, and the choices that `--save-plan` writes and `--plan` reads."""

import tomllib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import tomlkit

from gallery.importing.cat_changes import CatChange
from gallery.importing.choices import Choices, FolderRole
from gallery.importing.identity import Candidate, Namesake
from gallery.importing.photos import Fate
from gallery.importing.plan import EXAMPLES, Plan, by_cause
from gallery.tables.columns import COLUMN_CHOICES, LEFT_OUT
from gallery.tables.csv_files import as_text
from gallery.tables.table import Remark, Table
from gallery.tables.values import DayOrder
from nabi.cli.terminal import plain
from reid_core.errors import NabiError

SKIPPED_NAMED = 20  # of each cause


def print_plan(plan: Plan) -> None:
    source = plan.source
    print(f"{len(plan.added)} would be added, {plan.known} already known, {len(plan.skipped)} skipped.")
    counts = {
        "Clips, which give a few frames each": sum(step.is_clip for step in plan.added),
        "Unnamed": sum(not step.change for step in plan.added),
        "Rows with details only": plan.counts[Fate.DETAILS_ONLY],
        "Other animals, left out": source.other_animals,
        "Stay deleted": plan.counts[Fate.STAYS_DELETED],
    }
    for heading, count in counts.items():
        if count:
            print(f"{heading}: {count}.")
    _print_list("Cats to make", [_as_it_will_be(change) for change in plan.new_cats])
    _print_list("Cats to add to", [_as_it_will_be(change) for change in plan.changed_cats])
    _print_list("Colonies to make", plan.new_colonies)
    _print_list("Namesakes", [_namesake(one) for one in plan.identities.namesakes if one.in_doubt])
    for table in source.tables:
        _print_list(f"Columns of {table.name}", [f"{one.header}: {one.means}" for one in table.columns])
        _print_list(f"Questions about {table.name}", list(_questions(table)))
    _print_list("Folders", [f"{folder.path}: {folder.role}" for folder in source.folders])
    _print_list("Left out", list(remark_lines(plan.skipped, SKIPPED_NAMED)))
    _print_list("Ignored", plan.ignored)
    _print_list("Remarks", list(remark_lines(plan.remarks)))
    print("Nothing was stored.")


def remark_lines(remarks: Iterable[Remark], examples: int = EXAMPLES) -> Iterator[str]:
    for cause in by_cause(remarks, examples):
        lines = [f"{label}: {remark}" for label, remark in cause.examples]
        yield from lines[:-1]
        yield f"{lines[-1]} And {cause.more} more like it." if cause.more else lines[-1]


def read_choices(path: Path) -> Choices:
    try:
        return Choices.of(tomllib.loads(as_text(path.read_bytes())))
    except tomllib.TOMLDecodeError as error:
        raise NabiError("The plan cannot be read ({reason}).", reason=error) from None


def choices_text(plan: Plan) -> str:
    """Every choice as it stands, so that importing by the file unchanged gives the plan that was shown."""
    lines = ["# Edit this, and then run: nabi import SOURCE --plan THIS_FILE", ""]
    lines.append(_entry("colony", plan.choices.colony, "for the photos and new cats that have none"))
    for table in plan.source.tables:
        lines += _table_lines(table)
    lines += ["", f"[folders]  # {', '.join(FolderRole)}"]
    lines += [_entry(folder.path, folder.role) for folder in plan.source.folders if not folder.is_in_a_cat]
    lines += ["", "[namesakes]  # new, for a cat of its own, or one of the answers in the comment"]
    for one in plan.identities.namesakes:
        options = "; ".join(f"{answer} is {_described(cat)}" for answer, cat in one.options.items())
        lines.append(_entry(one.group.key, one.answer, f"{_rows_described(one)}. {options}"))
    return "\n".join(lines) + "\n"


def _table_lines(table: Table) -> Iterator[str]:
    section = f"tables.{_quoted(table.name)}"
    yield from ("", f"[{section}]")
    yield _entry("header_row", table.header_row, "after a change, save the plan again to see its columns")
    yield _entry("keep_private", table.choices.keep_private, "true stores addresses, coordinates, phones and emails")
    yield from ("", f"[{section}.columns]  # {', '.join(COLUMN_CHOICES)}")
    for column in table.columns:
        means = LEFT_OUT if table.refusal and column.means in ("cat", "cat_id") else column.means
        yield _entry(column.header, means, ", ".join(column.samples))
    if undecided := [column.header for column in table.columns if column.needs_order]:
        yield from ("", f"[{section}.dates]  # {', '.join(DayOrder)}, or empty for not known")
        yield from (_entry(header, table.choices.dates.get(header, "")) for header in undecided)
    for column in table.columns:
        if spellings := {spelling: value for spelling, value in column.values.items() if value.options}:
            yield from ("", f"[{section}.values.{_quoted(column.header)}]  # empty is not known")
        for spelling, value in spellings.items():
            yield _entry(spelling, value.means, f"in {column.counts[spelling]} rows: {', '.join(value.options)}")


def _entry(key: str, value: str | int, comment: str = "") -> str:
    written = _quoted(value) if isinstance(value, str) else tomlkit.item(value).as_string()
    said = "".join(letter for letter in " ".join(comment.split()) if letter.isprintable())
    return f"{_quoted(key)} = {written}  # {said}" if said else f"{_quoted(key)} = {written}"


def _quoted(text: str) -> str:
    return tomlkit.string(str(text)).as_string()


def _questions(table: Table) -> Iterator[str]:
    for column in table.columns:
        if column.needs_order and not table.choices.dates.get(column.header):
            yield f"{column.header}: does the day or the month come first?"
        for spelling in column.questions:
            yield f"{column.header}: what does “{spelling}” mean? Rows: {column.counts[spelling]}."


def _print_list(heading: str, lines: Sequence[str]) -> None:
    if lines:
        print(plain(f"{heading} ({len(lines)}):"))
    for line in lines:
        print(plain(f"  {line}"))


def _described(cat: Candidate) -> str:
    return ", ".join(filter(None, (cat.name, cat.home, cat.facts.get("sex"))))


def _rows_described(namesake: Namesake) -> str:
    group = namesake.group
    return ", ".join(filter(None, (group.name, group.home, group.facts.get("sex"), group.rows[0].item.label)))


def _as_it_will_be(change: CatChange) -> str:
    details, photos = change.details, len(change.photos)
    neutering = "" if change.neutering == "not_known" else change.neutering
    facts = (change.cat.name, change.home or change.cat.home, details.sex, neutering, details.status)
    return f"{', '.join(filter(None, facts))}: {photos} {'photo' if photos == 1 else 'photos'}"


def _namesake(namesake: Namesake) -> str:
    same = namesake.options.get(namesake.answer)
    reading = f"the same cat as {_described(same)}" if same else "a cat of its own"
    return f"{_rows_described(namesake)}: {reading}"
