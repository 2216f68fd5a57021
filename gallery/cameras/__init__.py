"""Feeder cameras that write into a folder: `watching` finds their files, and `receiving` takes them in."""
