"""The group's own time. A sighting's times are clock times in the gallery's zone, wherever the server stands."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from gallery.store.record import Record
from gallery.store.settings import read_settings, write_settings
from reid_core.errors import NabiError
from reid_core.images.exif import plausible

CLOCK_SLACK = timedelta(hours=2)  # a camera may still be on summer time, and a little fast
NO_PLACE = ("UTC", "GMT", "Etc/")  # what servers and browsers that hide their place report


class Clock:
    def __init__(self, record: Record) -> None:
        self.record = record

    @property
    def zone(self) -> ZoneInfo | None:
        """None until it is known. The server's own zone stands in until then."""
        name = read_settings(self.record).time_zone
        return ZoneInfo(name) if name else None

    def now(self) -> datetime:
        return self.local(datetime.now(UTC))

    def local(self, moment: datetime) -> datetime:
        """The clock time here, to the second. A moment with no zone is a clock time already."""
        if moment.tzinfo:
            moment = moment.astimezone(self.zone)
        return moment.replace(tzinfo=None, microsecond=0)

    def is_possible(self, moment: datetime) -> bool:
        """Whether a cat can have been seen at this clock time."""
        return plausible(moment) and (self.zone is None or moment <= self.now() + CLOCK_SLACK)

    def time_of_tap(self, by_phone: datetime | None) -> datetime:
        """When a person did what may have waited in an outbox. It is now, if the phone's clock is wrong."""
        now = self.now()
        moment = self.local(by_phone) if by_phone else now
        return moment if moment <= now and self.is_possible(moment) else now

    def adopt(self, zone: str) -> None:
        """A gallery that has no zone takes that of the first phone to send it a photo."""
        if zone and not zone.startswith(NO_PLACE) and self.zone is None:
            with suppress(NabiError):  # a zone that this server has never heard of
                write_settings(self.record, time_zone=zone)
