"""Backups of the whole data folder. docs/storage.md describes the layout."""
