"""Learning from the gallery's labels. docs/training.md shows how to use it from a notebook."""
