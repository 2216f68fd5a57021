"""The two front doors: the command and the web app. They hold no rules."""

import gc

from nabi.prerequisites import exit_if_too_old

# Here, because on an old Python the next import would fail with an error that explains nothing.
exit_if_too_old()

# With Python's own 700, a report or an import of thousands of cats spends a third of its time collecting.
gc.set_threshold(50_000)
