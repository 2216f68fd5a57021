"""Turns what the system raises into a sentence for people.

A failure can come after earlier steps were saved, so no sentence here says that nothing changed.
"""

import errno
import logging
import sqlite3

from reid_core.errors import NabiError

# Each cause as the operating system and as SQLite report it.
DISK_FULL = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, "FULL", "IOERR"}
READ_ONLY = {errno.EROFS, errno.EACCES, errno.EPERM, "READONLY", "CANTOPEN"}
DAMAGED = {"CORRUPT", "NOTADB"}
BUSY = {"BUSY"}


def explain(error: Exception) -> NabiError:
    if isinstance(error, NabiError):
        return error
    if isinstance(error, OverflowError):  # SQLite raises it for a number that no row can have
        return NabiError("A number in this request is too large.")
    cause = cause_of(error)
    if cause in DISK_FULL:
        return NabiError("The disk is full or failing, so the last step was not saved; free some space and try again.")
    if cause in READ_ONLY:
        return NabiError("The folder is read-only, or belongs to another user, so the last step was not saved.")
    if is_damage(error):
        return NabiError("The database is damaged; restore a backup into a new folder.")
    if cause in BUSY:
        return NabiError("The gallery is busy, so the last step was not saved; try again.")
    if isinstance(error, OSError | sqlite3.Error):
        reason = getattr(error, "strerror", None) or error
        return NabiError("The last step failed: {reason}.", reason=reason)
    logging.getLogger(__name__).error("Unexpected failure", exc_info=error)
    return NabiError("Something went wrong; the server's log has the details.")


def is_damage(error: Exception) -> bool:
    return cause_of(error) in DAMAGED


def cause_of(error: Exception) -> int | str | None:
    """An errno, or the main part of SQLite's name for an error: IOERR for SQLITE_IOERR_WRITE."""
    if isinstance(error, OSError):
        return error.errno
    name = getattr(error, "sqlite_errorname", "")
    return name.removeprefix("SQLITE_").partition("_")[0]
