"""Runs in the background: starting and stopping them, their progress, and what they did to the live model."""
