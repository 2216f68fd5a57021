"""One row of an import, with its cells checked."""

from collections.abc import Mapping
from dataclasses import dataclass

from gallery.catalogue.dates import AmbiguousDate, parse_moment
from gallery.catalogue.details import NOT_KNOWN, Details, Flag, YesNo, parse_detail
from gallery.catalogue.messages import Kind
from gallery.store.names import name_key, tidy_name, tidy_text
from gallery.transfer.columns import NO_WORDS
from reid_core.box import Box
from reid_core.decoding import plausible
from reid_core.errors import NabiError

MOMENTS = ("taken_at", "uploaded_at")


@dataclass(frozen=True)
class Row:
    cat: str
    colony: str
    home: str
    other_names: list[str]
    details: Details
    cover: bool
    box: Box | None
    columns: dict[str, object]  # of the sighting
    bad_dates: list[str]
    visit: str | None
    messages: list[tuple[Kind, str | None, Flag | None]]

    @classmethod
    def parse(cls, given: Mapping[str, str], day_first: bool | None) -> "Row":
        def cell(name: str) -> str:
            return given.get(name, "")

        columns: dict[str, object] = {}
        bad_dates = []
        for name in MOMENTS:
            if name_key(cell(name)) in NOT_KNOWN:
                continue
            if moment := _possible_moment(cell(name), day_first):
                columns[name] = moment
            else:
                bad_dates.append(cell(name))
        messages: list[tuple[Kind, str | None, Flag | None]] = []
        if flag := parse_detail("flag", cell("flag")):
            messages.append((Kind.FLAG, None, Flag(flag)))
        if name_key(cell("asked")) == YesNo.YES:
            messages.append((Kind.QUESTION, tidy_text(cell("note")), None))
        elif note := tidy_text(cell("note")):
            messages.append((Kind.NOTE, note, None))
        if cell("reply"):
            messages.append((Kind.ANSWER, None if cell("reply") == NO_WORDS else tidy_text(cell("reply")), None))
        return cls(
            cat=_name(cell("cat")),
            colony=_name(cell("colony")),
            home=_name(cell("home_colony")),
            other_names=[_name(line) for line in cell("other_names").splitlines() if name_key(line)],
            details=Details.parse(given, day_first),
            cover=name_key(cell("cover")) == YesNo.YES,
            box=Box.parse(cell("box")) if cell("box") else None,
            columns=columns,
            bad_dates=bad_dates,
            visit=tidy_text(cell("visit")),
            messages=messages,
        )


def _name(text: str) -> str:
    return tidy_name(text) if name_key(text) else ""


def _possible_moment(text: str, day_first: bool | None) -> str | None:
    """None for text that is no date. One that could be two dates is refused, and its row with it."""
    try:
        moment = parse_moment(text, day_first)
    except AmbiguousDate:
        raise
    except NabiError:
        return None
    return moment.isoformat() if plausible(moment) else None
