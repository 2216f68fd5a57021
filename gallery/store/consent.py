"""Actions that Nabi asks about before it does them."""

from enum import StrEnum

from reid_core.errors import NabiError


class Consent(StrEnum):
    """An answer that lets an action go ahead."""

    NAMESAKE = "namesake"  # a second cat is to have this name
    DROP_EMPTY_CAT = "drop_empty_cat"  # a cat that loses its last photo goes too
    KEEP_EMPTY_CAT = "keep_empty_cat"
    STILL_HELD = "still_held"  # a cat that was seen on the day of its trapping
    FREE_AGAIN = "free_again"
    AFTER_DEATH = "after_death"  # care is recorded after a death
    TWICE_IN_PHOTO = "twice_in_photo"  # two boxes of one photo are one cat
    WIDE_UNDO = "wide_undo"
    OWN_ACCESS = "own_access"  # an admin gives up their own role
    NEW_TOKEN = "new_token"  # which ends the one in use
    OTHER_BACKBONE = "other_backbone"
    ERASE = "erase"
    LOST_PHOTOS = "lost_photos"  # a restore gives all but the files that the backup lacks
    NEW_BACKUP = "new_backup"  # in a folder whose earlier one has gone


class Unconfirmed(NabiError):
    """A question. Nothing was changed, and the action goes ahead if the person repeats it with one of `choices`."""

    def __init__(self, sentence: str, *choices: Consent, **values: object) -> None:
        super().__init__(sentence, **values)
        self.choices = choices
