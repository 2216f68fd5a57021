"""What an admin can choose for the whole gallery."""

from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import Any
from zoneinfo import available_timezones

from gallery.store.history.changes import log
from gallery.store.history.entries import Action
from gallery.store.history.staleness import refuse_if_logged_since
from gallery.store.record import Record
from gallery.store.roles import Permission, Person
from reid_core.errors import NabiError
from reid_core.matching.verdict import DEFAULT_RATE, STRANGER_RATES, Rule


@cache
def time_zones() -> frozenset[str]:
    return frozenset(available_timezones())


@dataclass(frozen=True)
class Settings:
    stranger_rate: float = DEFAULT_RATE
    fixed_threshold: float | None = None
    retrain_after: int = 20  # new labels; 0 turns retraining off, and thresholds are still refreshed
    time_zone: str | None = None  # such as "Asia/Seoul"
    group_name: str | None = None  # for the report's heading

    def __post_init__(self) -> None:
        if self.stranger_rate not in STRANGER_RATES:
            raise NabiError("The stranger rate must be 0.1, 1, 5 or 10%.")
        if self.fixed_threshold is not None and not 0 < self.fixed_threshold < 1:
            raise NabiError("A fixed threshold is a cosine between 0 and 1.")
        if self.retrain_after < 0:
            raise NabiError("The number of labels cannot be negative.")
        if self.time_zone is not None and self.time_zone not in time_zones():
            raise NabiError("“{zone}” is not a time zone; write it like Asia/Seoul.", zone=self.time_zone)

    @property
    def rule(self) -> Rule:
        return Rule(self.stranger_rate, self.fixed_threshold)


def read_settings(record: Record) -> Settings:
    return Settings(**record.setting("choices", {}))


def write_settings(record: Record, **values: Any) -> None:
    with record.transaction():
        record.set_setting("choices", asdict(replace(read_settings(record), **values)))


def change_settings(record: Record, by: Person, **values: Any) -> None:
    by.require(Permission.TRAIN)
    with record.transaction():
        refuse_if_logged_since(record, by, Action.SETTINGS)
        write_settings(record, **values)
        log(record, Action.SETTINGS, ", ".join(f"{name}={value}" for name, value in values.items()), by)
