"""The arithmetic on embeddings: heads, rankings, the judge's probabilities, and how well they do."""
