"""Importing tables that a test writes."""

import csv
import io
import zipfile

from gallery.importing.choices import NOTHING_CHOSEN, Choices, remembered
from gallery.importing.sources import open_source
from gallery.tables.table import TableChoices
from tests.support.drawn import photo


def run(gallery, path, choices=NOTHING_CHOSEN, **options):
    with open_source(path, choices, remembered(gallery.record)) as source:
        return gallery.import_from(source, choices=choices, **options)


def planned(gallery, path, choices=NOTHING_CHOSEN):
    with open_source(path, choices, remembered(gallery.record)) as source:
        return gallery.plan_import(source, choices)


def about(table, **choices):
    return Choices(tables={table: TableChoices(**choices)})


def write_csv(path, *rows):
    """A row's `file` is the number of a drawn cat, or a tuple of them. Its photo is written beside the table."""
    columns = dict.fromkeys(["file", "cat", *(column for row in rows for column in row)])
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, columns)
        writer.writeheader()
        for row in rows:
            name = row.get("file", "")
            if not isinstance(name, str):
                coats = name if isinstance(name, tuple) else (name,)
                name = "-".join(map(str, coats)) + ".jpg"
                path.with_name(name).write_bytes(photo(*coats))
            writer.writerow(row | {"file": name})
    return path


def exported_rows(path):
    return list(csv.DictReader(io.StringIO(zipfile.ZipFile(path).read("sightings.csv").decode("utf-8-sig"))))


def all_cats(gallery):
    return gallery.cats.search().cats


def remarks(report):
    return "\n".join(f"{label}: {remark}" for label, remark in report.remarks)
