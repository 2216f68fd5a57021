"""Cats, colonies, sightings and people, and what people say about them. Knows nothing of networks."""
