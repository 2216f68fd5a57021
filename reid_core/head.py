"""The head: the small trained map from features to the embedding that is compared by cosine."""

from dataclasses import dataclass

import numpy as np
from safetensors.numpy import load, save

BLOCK = 4096


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.sqrt(np.einsum("...d,...d->...", vectors, vectors)), 1e-12)[..., None]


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

    def project(self, features: np.ndarray) -> np.ndarray:
        if self.weight is None:
            return np.asarray(features, np.float32)
        vectors = np.empty((len(features), self.weight.shape[1]), np.float32)
        for start in range(0, len(features), BLOCK):  # features are stored in half precision, and stay so
            vectors[start : start + BLOCK] = (
                features[start : start + BLOCK].astype(np.float32) @ self.weight + self.bias
            )
        return vectors if self.slope is None else np.where(vectors > 0, vectors, vectors * self.slope)

    def to_bytes(self) -> bytes:
        return save({name: np.ascontiguousarray(a, np.float32) for name, a in vars(self).items() if a is not None})

    @classmethod
    def from_bytes(cls, data: bytes) -> "Head":
        return cls(**load(data))
