"""A photo's bytes as pixels, and what can be said of them with no network."""
