"""Format 3 gives runs' orders and reports today's shape, and drops exports and unencrypted uploads left behind.

These files lie outside the record's transaction, so each step is harmless to repeat after a kill.
"""

import gzip
import json
import os
import shutil
import sqlite3
import zlib
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

CHECKSUM_DIGITS = 64
FIRST_RELEASE = {
    "sentence": "This run is from Nabi 1.0.0, which kept no mistakes, sample sizes or intervals of TAR. "
    "Its map was drawn by a head that was trained on these cats.",
    "values": {},
}


def convert(connection: sqlite3.Connection) -> None:
    (record,) = connection.execute("SELECT file FROM pragma_database_list WHERE name = 'main'").fetchone()
    folder = Path(record).parent
    for upload in folder.glob(f"uploads/{'[0-9a-f]' * CHECKSUM_DIGITS}/"):  # Gradio gave each a folder
        shutil.rmtree(upload, ignore_errors=True)
    for export in [*folder.glob("uploads/export-*.zip"), *folder.glob("uploads/.*.partial")]:
        export.unlink()
    backbones = {model: json.loads(text) for model, text in connection.execute("SELECT id, backbone FROM models")}
    # A damaged registry must not keep the gallery shut. It is set aside when it is next read.
    with suppress(FileNotFoundError, ValueError, LookupError, TypeError, AttributeError):
        _convert_registry(folder / "runs" / "runs.json", backbones)


def _convert_registry(path: Path, backbones: dict[int, Any]) -> None:
    registry = json.loads(path.read_bytes())
    for run in registry.get("runs", {}).values():
        _give_own_type(run["order"], backbones)
        result = run["result"]
        _add_sample_sizes(result)
        result.setdefault("backbone", backbones.get(result["model_id"]))
        if result["report"] and "true_accepts" not in result["report"]:
            result["reason"] = result["reason"] or FIRST_RELEASE
            _complete(result["report"], path.with_name(f"{result['labels']}.json.gz"))
    draft = path.with_name(".format-3.partial")
    with draft.open("wb") as file:
        file.write(json.dumps(registry).encode())
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def _give_own_type(order: dict[str, Any], backbones: dict[int, Any]) -> None:
    """One type of order used to serve every job."""
    if order["kind"] == "sweep":
        order |= {"kind": "experiment", "experiment": {"recipe": order["recipe"], "lists": order["grid"]}}
    elif order["kind"] == "experiment":
        order["experiment"] = order.get("experiment") or {"recipe": order["recipe"]}
    elif source := order.pop("source", None):
        order |= source | {"kind": "put-live", "row": source["number"]}
    elif order["kind"] == "train" and order.get("model_id"):
        order["backbone"] = order.get("backbone") or backbones.get(order["model_id"])


def _add_sample_sizes(part: Any) -> None:
    """0 stands for a size that was not kept."""
    if isinstance(part, dict):
        if part.keys() >= {"value", "low", "high"}:
            part |= {size: part.get(size) or 0 for size in ("queries", "cats")}
        part = list(part.values())
    if isinstance(part, list):
        for inner in part:
            _add_sample_sizes(inner)


def _complete(report: dict[str, Any], labels: Path) -> None:
    """An interval from 0 to 1 claims nothing. A map showed each cat's first photos, in the order of the labels."""
    report["true_accepts"] = {
        rate: {"value": value, "low": 0, "high": 1, "queries": 0, "cats": 0}
        for rate, value in report["tar_at_far"].items()
    }
    report |= {"confusions": [], "false_matches": [], "reliability": []}
    for points in (report["map_before"], report["map_after"]):
        sightings = _sightings_by_cat(labels)
        for point in points:
            own = sightings[point["cat"]]
            point["sighting"] = own.pop(0) if own else 0


def _sightings_by_cat(labels: Path) -> dict[int, list[int]]:
    sightings = defaultdict(list)
    with suppress(OSError, EOFError, ValueError, zlib.error):  # `nabi check` names a lost file
        columns = json.loads(gzip.decompress(labels.read_bytes()))
        for sighting, cat in zip(columns["ids"], columns["cats"], strict=True):
            sightings[cat].append(sighting)
    return sightings
