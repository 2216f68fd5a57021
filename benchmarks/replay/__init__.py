"""A gallery's first weeks, replayed from a photo set: `python -m benchmarks.replay`."""
