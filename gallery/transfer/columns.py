"""The columns of the CSV that an import reads and an export writes."""

from gallery.catalogue.details import DETAILS

REQUIRED_COLUMNS = ("file", "cat")
SIGHTING_COLUMNS = ("colony", "visit", "taken_at", "box", "uploaded_at", "flag", "note", "asked", "reply")
CAT_COLUMNS = ("home_colony", "other_names", "cover", *DETAILS)
NO_HOME = "-"  # in home_colony, where an empty cell means the colony of the sighting
NO_WORDS = "-"  # in reply: a curator closed it without an answer
