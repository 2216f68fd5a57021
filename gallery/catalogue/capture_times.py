"""When a photo was taken, from the best source that it has."""

from datetime import datetime

from gallery.catalogue.dates import date_in_name
from gallery.store.clock import Clock


def capture_time(clock: Clock, in_photo: str | None, file_name: str, by_phone: datetime | None = None) -> str | None:
    """The first possible one of: the photo's own time, the phone's for a photo just taken, the date in its name."""
    for moment in (datetime.fromisoformat(in_photo) if in_photo else None, by_phone, date_in_name(file_name)):
        if moment and clock.is_possible(clock.local(moment)):
            return clock.local(moment).isoformat()
    return None
