"""Photos of cats as they were sent: sightings, their visits, their labels, and what people say about them."""
