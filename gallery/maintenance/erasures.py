"""When the record held a text that has since been erased. Backups follow this, and never learn the text."""

from dataclasses import asdict, dataclass

from gallery.store.record import Record

ERASURES = "erasures"  # the setting that lists them


@dataclass(frozen=True)
class Erasure:
    """Two lines of the history: the first that may have held the text, and the one that erased it."""

    first_line: int
    last_line: int

    def concerns(self, snapshot_line: int | None) -> bool:
        """Whether a snapshot that ends at this line may hold the text. Those of format 1 do not say their line."""
        return snapshot_line is None or self.first_line <= snapshot_line < self.last_line


def erasures(record: Record) -> list[Erasure]:
    return [Erasure(**stored) for stored in record.setting(ERASURES, [])]


def note_erasure(record: Record, erasure: Erasure) -> None:
    record.set_setting(ERASURES, [asdict(each) for each in [*erasures(record), erasure]])
