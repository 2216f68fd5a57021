"""Identifying files on disk, named directly or in a CSV. Nothing is stored."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from gallery.recognition.identification import Answer, Identification
from gallery.store.names import name_key
from gallery.transfer.importing import ahead
from gallery.transfer.sources import is_table, read_beside, read_path
from gallery.transfer.tables import read_table
from reid_core.errors import NabiError


@dataclass
class Question:
    """A photo, or the photos of one visit."""

    files: list[str] = field(default_factory=list)
    readers: list[Callable[[], bytes]] = field(default_factory=list)
    colony: str = ""


@dataclass(frozen=True)
class Reply:
    files: list[str]
    answer: Answer | None = None
    error: NabiError | None = None


def read_questions(sources: Sequence[str], colony: str = "", *, together: bool = False) -> list[Question]:
    """Only a CSV's `visit` and `together` group photos. A row's own colony goes before `colony`."""
    questions: dict[object, Question] = {}

    def add(visit: object, file: str, reader: Callable[[], bytes], place: str) -> None:
        question = questions.setdefault(together or visit or object(), Question())
        if place and question.colony and name_key(place) != name_key(question.colony):
            raise NabiError("{file} is in another colony than the rest of its visit.", file=file)
        question.files.append(file)
        question.readers.append(reader)
        question.colony = question.colony or place

    for source in sources:
        path = Path(source)
        if not is_table(source):
            add(None, source, partial(read_path, path), "")
            continue
        for line in read_table(read_path(path), ["file"], ["colony", "visit"]).lines:
            file, visit = line.cells["file"], name_key(line.cells["visit"])
            add(visit and (source, visit), file, partial(read_beside, path, file), line.cells["colony"])
    for question in questions.values():
        question.colony = question.colony or colony
    return list(questions.values())


def reply_to(identify: Identification, questions: Sequence[Question]) -> Iterator[Reply]:
    """In the order given. An unreadable photo gets a reply of its own, and the rest of its visit is answered."""
    looks = ahead(lambda read: identify.query(read()), (read for question in questions for read in question.readers))
    for question in questions:
        files, queries = [], []
        for file in question.files:
            try:
                queries.append(next(looks)[1].result())
                files.append(file)
            except NabiError as error:
                yield Reply([file], error=error)
        if queries:
            yield Reply(files, identify.answer(queries, question.colony))
