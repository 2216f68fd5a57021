"""The head: the small trained map from features to the embedding that is compared by cosine."""

from dataclasses import dataclass

import numpy as np
from safetensors.numpy import load, save

BLOCK = 4096  # rows widened to single precision at a time, so that the stored features are never copied whole
SHORTEST_LENGTH = 1e-12  # keeps a vector of zeros from being divided by zero


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale (..., D) vectors to length 1."""
    lengths = np.sqrt(np.einsum("...d,...d->...", vectors, vectors))
    return vectors / np.maximum(lengths, SHORTEST_LENGTH)[..., None]


@dataclass(frozen=True)
class Head:
    """Linear (D, E), bias (E) and PReLU slopes (E); a trained BatchNorm is folded into the first two.

    With no arrays it is no head at all, and the embedding is the features.
    """

    weight: np.ndarray | None = None
    bias: np.ndarray | None = None
    slope: np.ndarray | None = None

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """(N, D) features to (N, E) embeddings of length 1."""
        return unit(self.project(features))

    @property
    def is_fitted(self) -> bool:
        return self.weight is not None

    def project(self, features: np.ndarray) -> np.ndarray:
        """The embeddings before they are scaled to length 1."""
        if self.weight is None:
            return np.asarray(features, np.float32)
        vectors = np.empty((len(features), self.weight.shape[1]), np.float32)
        for start in range(0, len(features), BLOCK):
            block = slice(start, start + BLOCK)
            vectors[block] = features[block].astype(np.float32) @ self.weight + self.bias
        if self.slope is None:
            return vectors
        return np.where(vectors > 0, vectors, vectors * self.slope)

    def to_bytes(self) -> bytes:
        arrays = {name: array for name, array in vars(self).items() if array is not None}
        return save({name: np.ascontiguousarray(array, np.float32) for name, array in arrays.items()})

    @classmethod
    def from_bytes(cls, data: bytes) -> "Head":
        return cls(**load(data))
