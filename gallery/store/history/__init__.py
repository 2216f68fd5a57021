"""Every change with its rows before and after: reading it, undoing it, and acting once on what one saw."""
