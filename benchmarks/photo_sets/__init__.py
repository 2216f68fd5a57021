"""The public photo sets: their lists, their galleries, and scoring answers about them."""
