"""Long jobs give way to volunteers who are waiting for an answer."""

import sys

import psutil

LOWEST_UNIX_PRIORITY = 19


def yield_the_processor() -> None:
    """Call it before any thread is started: threads inherit the priority, and do not follow a later change."""
    if sys.platform == "win32":
        psutil.Process().nice(psutil.IDLE_PRIORITY_CLASS)
    else:
        psutil.Process().nice(LOWEST_UNIX_PRIORITY)
