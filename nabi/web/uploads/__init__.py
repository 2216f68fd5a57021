"""Files on their way in, and the imports that wait for them or run on them."""
