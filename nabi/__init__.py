"""The two front doors: the command and the web app. They hold no rules."""

from nabi.prerequisites import exit_if_too_old

# Here, because on an old Python the next import would fail with an error that explains nothing.
exit_if_too_old()
