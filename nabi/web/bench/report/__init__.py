"""The views of a run's or a row's report. `views.py` puts them together."""
