"""Identifying files on disk, named directly or in a CSV. Nothing is stored."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from gallery.importing.files.entries import read_beside, read_path
from gallery.recognition.identification import Answer, Identification
from gallery.recognition.prefetching import ahead
from gallery.store.error_messages import explain
from gallery.store.names import name_key
from gallery.tables.reading import is_table, read_photo_list
from gallery.tables.values import known_text
from reid_core.errors import NabiError


@dataclass(frozen=True)
class AskedPhoto:
    source: str  # the CSV that names it, or the photo itself
    file: str
    read: Callable[[], bytes]
    colony: str = ""
    visit: str = ""
    cat: str = ""  # only to tell visits apart; it never sways an answer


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
        question = questions.setdefault(_group_key(asked, position, colony, together), Question())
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
        photos = []
        for line in read_photo_list(source, read_path(path)):
            file = line.cells.get("file", "")
            colony, visit, cat = (known_text(line.cells.get(column, "")) for column in ("colony", "visit", "cat"))
            photos.append(AskedPhoto(source, file, partial(read_beside, path, file), colony, visit, cat))
        yield from _with_visits_colony(photos)


def _with_visits_colony(photos: list[AskedPhoto]) -> Iterator[AskedPhoto]:
    """A row with no colony is in that of its visit, if the label occurs in just one."""
    colonies: dict[str, dict[str, str]] = defaultdict(dict)
    for asked in photos:
        if asked.visit and asked.colony:
            colonies[name_key(asked.visit)].setdefault(name_key(asked.colony), asked.colony)
    for asked in photos:
        names = list(colonies[name_key(asked.visit)].values())
        yield replace(asked, colony=names[0]) if len(names) == 1 else asked


def _group_key(asked: AskedPhoto, position: int, colony: str, together: bool) -> Hashable:
    """Photos with one key are one question. A visit's label holds within its file, colony and cat."""
    if together:
        return "all"
    if name_key(asked.visit):
        return asked.source, name_key(asked.visit), name_key(asked.colony or colony), name_key(asked.cat)
    return position


def reply_to(identify: Identification, questions: Sequence[Question]) -> Iterator[Reply]:
    """In the order given. An unreadable photo gets a reply of its own, and the rest of its visit is answered."""
    readers = (read for question in questions for read in question.readers)
    queried = ahead(lambda read: identify.cats_in(read()), readers)
    for question in questions:
        files, queries = [], []
        for file in question.files:
            _, query = next(queried)
            try:
                queries.append(query.result())
                files.append(file)
            except Exception as error:
                yield Reply([file], error=explain(error))
        if queries:
            yield Reply(files, identify.of_cats(queries, question.colony))
