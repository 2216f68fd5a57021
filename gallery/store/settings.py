"""What an admin can choose for the whole gallery."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from gallery.store.history import Action, log
from gallery.store.record import Record
from gallery.store.roles import Permission, Person
from reid_core.errors import NabiError
from reid_core.verdict import DEFAULT_RATE, STRANGER_RATES, Rule


@dataclass(frozen=True)
class Settings:
    stranger_rate: float = DEFAULT_RATE
    fixed_threshold: float | None = None
    retrain_after: int = 20  # new labels; 0 turns retraining off, and thresholds are still refreshed

    def __post_init__(self) -> None:
        if self.stranger_rate not in STRANGER_RATES:
            raise NabiError("The stranger rate must be 0.1, 1, 5 or 10%.")
        if self.fixed_threshold is not None and not 0 < self.fixed_threshold < 1:
            raise NabiError("A fixed threshold is a cosine between 0 and 1.")
        if self.retrain_after < 0:
            raise NabiError("The number of labels cannot be negative.")

    @property
    def rule(self) -> Rule:
        return Rule(self.stranger_rate, self.fixed_threshold)


def read_settings(record: Record) -> Settings:
    return Settings(**record.setting("choices", {}))


def change_settings(record: Record, by: Person, **values: Any) -> None:
    by.require(Permission.TRAIN)
    with record.transaction():
        record.set_setting("choices", asdict(replace(read_settings(record), **values)))
        log(record, Action.SETTINGS, ", ".join(f"{name}={value}" for name, value in values.items()), by)
