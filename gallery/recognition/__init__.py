"""From a photo to stored features, an answer, and the queues that curators review."""
