"""The columns of the CSV that an import reads and an export writes."""

from gallery.catalogue.details import DETAILS

SUMMARY_COLUMNS = ("flag", "note", "asked", "reply")  # a conversation in short, for people to read and write
SIGHTING_COLUMNS = ("colony", "visit", "taken_at", "box", "uploaded_at", *SUMMARY_COLUMNS, "conversation")
CAT_COLUMNS = ("home_colony", "other_names", "cover", *DETAILS, "cat_id", "events")
COLUMNS = ("file", "cat", *SIGHTING_COLUMNS, *CAT_COLUMNS)
COUNTED_COLUMNS = ("last_seen", "sightings")  # in the list of cats; Nabi works them out, and never reads them
NO_HOME = "-"  # in home_colony, where an empty cell means the colony of the sighting
HOME_NAMED_DASH = "-\N{WORD JOINER}"  # a colony really called "-"; a name drops the invisible character
NO_WORDS = "-"  # in reply: a curator closed it without an answer
