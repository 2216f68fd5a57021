"""Measurements, and the fitting of the cat finder. Run each with `python -m benchmarks.NAME`."""
