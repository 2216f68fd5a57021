"""Measuring on held-out cats: the folds, the judge, which recipe wins, and what a run leaves behind."""
