"""What a researcher takes away: a model, its embeddings, and a table for a paper."""
