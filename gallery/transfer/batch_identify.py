"""Identifying files on disk, named directly or in a CSV. Nothing is stored."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from gallery.recognition.identification import Answer, Identification
from gallery.store.names import name_key
from gallery.transfer.prefetching import ahead
from gallery.transfer.reading import read_beside, read_path
from gallery.transfer.sources import is_table
from gallery.transfer.tables import read_table
from reid_core.errors import NabiError


@dataclass(frozen=True)
class AskedPhoto:
    source: str  # the CSV that names it, or the photo itself
    file: str
    read: Callable[[], bytes]
    colony: str = ""
    visit: str = ""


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
    questions: dict[Hashable, Question] = {}
    for position, asked in enumerate(_photos_in(sources)):
        question = questions.setdefault(_group_key(asked, position, together), Question())
        if asked.colony and question.colony and name_key(asked.colony) != name_key(question.colony):
            raise NabiError("{file} is in another colony than the rest of its visit.", file=asked.file)
        question.files.append(asked.file)
        question.readers.append(asked.read)
        question.colony = question.colony or asked.colony
    for question in questions.values():
        question.colony = question.colony or colony
    return list(questions.values())


def _photos_in(sources: Sequence[str]) -> Iterator[AskedPhoto]:
    for source in sources:
        path = Path(source)
        if not is_table(source):
            yield AskedPhoto(source, source, partial(read_path, path))
            continue
        for line in read_table(read_path(path), ["file"], ["colony", "visit"]).lines:
            file = line.cells["file"]
            yield AskedPhoto(source, file, partial(read_beside, path, file), line.cells["colony"], line.cells["visit"])


def _group_key(asked: AskedPhoto, position: int, together: bool) -> Hashable:
    """Photos with one key are one question."""
    if together:
        return "all"
    if name_key(asked.visit):
        return asked.source, name_key(asked.visit)
    return position


def reply_to(identify: Identification, questions: Sequence[Question]) -> Iterator[Reply]:
    """In the order given. An unreadable photo gets a reply of its own, and the rest of its visit is answered."""
    queried = ahead(lambda read: identify.query(read()), (read for question in questions for read in question.readers))
    for question in questions:
        files, queries = [], []
        for file in question.files:
            _, query = next(queried)
            try:
                queries.append(query.result())
                files.append(file)
            except NabiError as error:
                yield Reply([file], error=error)
        if queries:
            yield Reply(files, identify.answer(queries, question.colony))
