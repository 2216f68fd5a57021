"""An import reads a source (sources.py), plans what to do with each row (plan.py), and applies that (applying.py)."""
