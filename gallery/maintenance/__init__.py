"""Keeping a data folder sound: backup, checking and purging."""
