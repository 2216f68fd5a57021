"""From a clip's bytes to a few different views of each of its cats."""
