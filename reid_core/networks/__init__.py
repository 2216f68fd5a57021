"""The backbones and the cat finder: which there are, and what runs them. `reid_core.vision` is the way in."""
