"""Fitting the cat finder's probes: `python -m benchmarks.fit_finder`."""
