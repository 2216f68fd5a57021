"""What happens to a cat, such as a trapping or a neutering, and what follows from it."""
