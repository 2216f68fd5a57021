"""Timings of every feature: `python -m benchmarks.speed`."""
