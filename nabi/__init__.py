"""The two front doors: the command and the web app. They hold no rules."""
