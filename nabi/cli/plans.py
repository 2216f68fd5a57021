"""What `nabi import --dry-run` prints."""

from collections.abc import Sequence

from gallery.transfer.preview import CatInPlan, NamesakeInPlan, Preview
from nabi.cli.terminal import plain


def print_plan(preview: Preview) -> None:
    print(f"{preview.added} would be added, {preview.known} already known, {len(preview.left_out)} skipped.")
    counts = {
        "Clips, which give a few frames each": preview.clips,
        "Unnamed": preview.unnamed,
        "Rows with details only": preview.details_only,
        "Stay deleted": preview.stays_deleted,
    }
    for heading, count in counts.items():
        if count:
            print(f"{heading}: {count}.")
    _print_list("Cats to make", [_with_photos(cat) for cat in preview.cats_made])
    _print_list("Cats to add to", [_with_photos(cat) for cat in preview.cats_added_to])
    _print_list("Colonies to make", preview.colonies_made)
    _print_list("Namesakes", [_namesake(one) for one in preview.namesakes if one.in_doubt])
    for table in preview.tables:
        _print_list(f"Columns of {table.name}", [f"{one.header}: {one.column}" for one in table.columns])
    _print_list("Columns kept as notes", preview.note_columns)
    _print_list("Folders", [f"{folder.path}: {folder.role}" for folder in preview.folders])
    _print_list("Left out", [f"{label}: {cause}" for label, cause in preview.left_out])
    _print_list("Ignored", preview.ignored)
    _print_list("Remarks", [f"{label}: {remark}" for label, remark in preview.remarks])
    print("Nothing was stored.")


def _print_list(heading: str, lines: Sequence[str]) -> None:
    if lines:
        print(plain(f"{heading} ({len(lines)}):"))
    for line in lines:
        print(plain(f"  {line}"))


def _described(cat: CatInPlan) -> str:
    return ", ".join(filter(None, (cat.name, cat.colony, cat.sex, cat.first_row)))


def _with_photos(cat: CatInPlan) -> str:
    return f"{_described(cat)}: {cat.photos} {'photo' if cat.photos == 1 else 'photos'}"


def _namesake(namesake: NamesakeInPlan) -> str:
    same = namesake.options.get(namesake.answer)
    reading = f"the same cat as {_described(same)}" if same else "a cat of its own"
    return f"{_described(namesake.rows)}: {reading}"
