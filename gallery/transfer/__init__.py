"""Many files at once: importing, exporting and identifying in bulk."""
