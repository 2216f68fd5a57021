"""Training a backbone itself. `plan` says what to train, `training` does it, and `job` makes that a run."""
