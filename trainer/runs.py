"""The run registry, in TinyDB. One run is alive at a time."""

import gzip
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import psutil
from filelock import FileLock
from pydantic import TypeAdapter, ValidationError
from tinydb import Storage, TinyDB
from tinydb.table import Document, Table

from gallery.store.files import content_or_nothing, sha256, write_whole
from gallery.store.record import now
from gallery.store.side_files import SideFile, checksum_in_name, run_registry
from reid_core.errors import NabiError
from trainer.evaluation.results import Curves, QueryScore, Result, Row
from trainer.experiment import Experiment
from trainer.jobs.progress import Stage
from trainer.orders import Job, Retrain, RunExperiment

START_TIME_SLACK_SECONDS = 2  # a process's start time is derived from the boot time, which shifts with the clock
ROWS_REMEMBERED = 512  # a page that follows a run asks for the same rows again and again


class Status(StrEnum):
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"
    INTERRUPTED = "interrupted"


@dataclass(frozen=True)
class RunProgress:
    """How a run is getting on."""

    stage: str = Stage.STARTING  # or the name of the recipe being tried
    share: float = 0
    seconds: float = 0
    peak_megabytes: int = 0
    peak_gpu_megabytes: int = 0
    curves: Curves | None = None
    seconds_left: float | None = None  # of a long stage


@dataclass(frozen=True)
class Run:
    id: int
    started_at: str
    order: Job
    mark: int  # of the history when it started
    process: tuple[int, float]  # pid and start time, since pids are reused
    status: Status = Status.RUNNING
    pulse: RunProgress = field(default_factory=RunProgress)
    result: Result = field(default_factory=Result)

    @property
    def experiment(self) -> Experiment | None:
        return self.order.experiment if isinstance(self.order, RunExperiment) else None

    def row(self, number: int) -> Row:
        for row in self.result.rows:
            if row.number == number:
                return row
        raise NabiError("Run {run} has no row {row}.", run=self.id, row=number)


Order = Retrain  # the name that the manual has given it
RUN = TypeAdapter(Run)
ROW = TypeAdapter(Row)
SCORES = TypeAdapter(list[QueryScore])
RUN_PROGRESS = TypeAdapter(RunProgress)


class RenamingStorage(Storage):
    """TinyDB's own storage writes in place, and a kill or a full disk corrupts it."""

    def __init__(self, file: SideFile[Any]) -> None:
        self.file = file

    def read(self) -> dict[str, Any] | None:
        return self.file.read()

    def write(self, data: dict[str, Any]) -> None:
        write_whole(self.file.path, json.dumps(data).encode())


class Runs:
    def __init__(self, data_folder: Path) -> None:
        self._registry = run_registry(data_folder)
        self.folder = self._registry.path.parent
        self.folder.mkdir(exist_ok=True)
        self._lock = FileLock(self.folder / ".lock")
        self._progress_file = self.folder / ".pulse"
        self._cancel_file = self.folder / ".cancel"
        self._last_id_file = self.folder / ".last-id"

    @contextmanager
    def _table(self) -> Iterator[Table]:
        with self._lock, TinyDB(self._registry, storage=RenamingStorage) as database:
            yield database.table("runs", cache_size=0)

    def all(self, most: int | None = None) -> list[Run]:
        """Newest first."""
        return self.where(lambda _: True, most)

    def where(self, is_wanted: Callable[[Run], bool], most: int | None = None) -> list[Run]:
        """Newest first. `is_wanted` sees each run as it is stored, without its rows."""
        with self._table() as table:
            newest_first = map(RUN.validate_python, reversed(table.all()))
            return [self._current(run) for run in islice(filter(is_wanted, newest_first), most)]

    def get(self, run_id: int) -> Run:
        with self._table() as table:
            document = table.get(doc_id=run_id)
            if document is None:
                raise NabiError("There is no run {run}.", run=run_id)
            return self._current(RUN.validate_python(document))

    def latest(self) -> Run | None:
        return next(iter(self.all(1)), None)

    @contextmanager
    def admitting(self) -> Iterator[int]:
        """Yield the next run's id, and hold the registry until that run is `begun`."""
        with self._lock:
            latest = self.latest()
            if latest and latest.status == Status.RUNNING:
                raise NabiError("Run {run} is still going; wait for it, or cancel it.", run=latest.id)
            self._progress_file.unlink(missing_ok=True)
            self._cancel_file.unlink(missing_ok=True)
            run_id = max(latest.id if latest else 0, self._last_id()) + 1
            yield run_id
            write_whole(self._last_id_file, str(run_id).encode())

    def _last_id(self) -> int:
        """Kept apart from the registry: models name their runs, so an id must not come again if that is lost."""
        digits = content_or_nothing(self._last_id_file)
        return int(digits) if digits.isdigit() else 0

    def begun(self, run_id: int, order: Job, mark: int, pid: int | None = None) -> Run:
        process = psutil.Process(pid or os.getpid())
        return self.save(Run(run_id, now(), order, mark, (process.pid, process.create_time())))

    def save(self, run: Run) -> Run:
        with self._table() as table:
            document = RUN.dump_python(run, mode="json", exclude={"result": {"rows"}})
            table.upsert(Document(document, doc_id=run.id))
        return run

    def add_row(self, run: Run, row: Row, scores: list[QueryScore]) -> None:
        """A row and its scores have files of their own, because each write to the registry rewrites all of it."""
        row = replace(row, scores=self.keep(SCORES.dump_json(scores)))
        run.result.row_files.append(self.keep(ROW.dump_json(row)))
        run.result.rows.append(row)
        self.save(run)

    def scores(self, row: Row) -> list[QueryScore]:
        return SCORES.validate_json(self.kept(row.scores)) if row.scores else []

    def keep(self, content: bytes) -> str:
        """Store JSON beside the registry, where backups and `nabi check` find it. Returns the name for `kept`."""
        return self.keep_labels(gzip.compress(content, compresslevel=3, mtime=0))

    def keep_labels(self, packed: bytes) -> str:
        """As `keep`, for JSON that is compressed already."""
        sha = sha256(packed)
        write_whole(self.labels_path(sha), packed)
        return sha

    def kept(self, sha: str) -> bytes:
        return _unpacked(self.labels_path(sha))

    def beat(self, progress: RunProgress) -> None:
        """Progress has a small file of its own, because each write to the registry rewrites all of it."""
        write_whole(self._progress_file, RUN_PROGRESS.dump_json(progress), sync=False)

    def cancel(self) -> None:
        self._cancel_file.touch()

    def cancelled(self) -> bool:
        return self._cancel_file.exists()

    def labels_path(self, sha: str) -> Path:
        return self.folder / f"{sha}.json.gz"

    def _current(self, run: Run) -> Run:
        """A run that is stored as running, with its latest progress; or as interrupted, if its process has died."""
        for sha in run.result.row_files:
            with suppress(NabiError):  # `nabi check` names the damaged file, and the other rows still show
                run.result.rows.append(_row_in(self.labels_path(sha)))
        if run.status != Status.RUNNING:
            return run
        if not _is_alive(*run.process):
            return replace(run, status=Status.INTERRUPTED)
        with suppress(ValidationError):  # the run's next beat writes a progress file that is missing or cut
            return replace(run, pulse=RUN_PROGRESS.validate_json(content_or_nothing(self._progress_file)))
        return run


def _unpacked(path: Path) -> bytes:
    packed = content_or_nothing(path)
    if sha256(packed) != checksum_in_name(path):
        raise NabiError("The file {file} of this run is missing or damaged; restore it from a backup.", file=path.name)
    return gzip.decompress(packed)


@lru_cache(ROWS_REMEMBERED)
def _row_in(path: Path) -> Row:
    return ROW.validate_json(_unpacked(path))


def _is_alive(pid: int, started: float) -> bool:
    try:
        process = psutil.Process(pid)
        is_the_same = abs(process.create_time() - started) < START_TIME_SLACK_SECONDS
        return is_the_same and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
