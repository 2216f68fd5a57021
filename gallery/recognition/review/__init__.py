"""The queues that curators work through."""
