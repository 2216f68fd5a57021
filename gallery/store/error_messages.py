"""Turns what the system raises into a sentence for people."""

import errno
import logging
import sqlite3

from reid_core.errors import NabiError


def explain(error: Exception) -> NabiError:
    if isinstance(error, NabiError):
        return error
    code = error.errno if isinstance(error, OSError) else getattr(error, "sqlite_errorname", "").split("_")[1:2]
    if code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, ["FULL"], ["IOERR"]):
        return NabiError("The disk is full or failing, so the last step was not saved; free some space and try again.")
    if code in (errno.EROFS, errno.EACCES, errno.EPERM, ["READONLY"], ["CANTOPEN"]):
        return NabiError("The folder is read-only, or belongs to another user; nothing was changed.")
    if code in (["CORRUPT"], ["NOTADB"]):
        return NabiError("The database is damaged; restore a backup into a new folder.")
    if code == ["BUSY"]:
        return NabiError("The gallery is busy, and nothing was changed; try again.")
    if isinstance(error, OSError | sqlite3.Error):
        return NabiError(
            "That step failed, and changed nothing: {reason}.", reason=getattr(error, "strerror", None) or error
        )
    logging.getLogger(__name__).error("Unexpected failure", exc_info=error)
    return NabiError("Something went wrong, and that step changed nothing; the server's log has the details.")
