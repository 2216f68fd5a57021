"""The projection head (Linear, BatchNorm, PReLU) and its training loop."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn

from reid_core.errors import NabiError
from reid_core.matching.head import Head, unit
from reid_core.matching.row_groups import group_means
from reid_core.networks.devices import torch_device
from trainer.dataset import Dataset
from trainer.heads.batches import Batches
from trainer.heads.losses import Triplet, stages
from trainer.recipe import Recipe

IDENTITY_SLOPE = 1.0  # with this slope PReLU changes nothing
RANDOM_START_SLOPE = 0.25  # torch's default


class Projection(nn.Module):
    """From a starting head, Linear is that head's map followed by (identity + change), with BatchNorm held at the
    identity. Steps are then taken among whitened directions, and weight decay pulls back toward the start.
    """

    def __init__(self, size: int, width: int, start: Head | None) -> None:
        super().__init__()
        self.start = start
        self.linear = nn.Linear(size, size if start else width)
        self.norm = nn.Identity() if start else nn.BatchNorm1d(width)
        self.bend = nn.PReLU(self.linear.out_features, IDENTITY_SLOPE if start else RANDOM_START_SLOPE)
        if start:
            nn.init.zeros_(self.linear.weight)
            nn.init.zeros_(self.linear.bias)
            if start.slope is not None:
                self.bend.weight.data = torch.tensor(start.slope)

    def forward(self, inputs: Tensor) -> Tensor:
        if self.start:
            return self.bend(inputs + self.linear(inputs))
        return self.bend(self.norm(self.linear(inputs)))

    @torch.no_grad()
    def as_head(self) -> Head:
        """The same map as one matrix, one bias and the slopes, which needs no torch."""
        weight, bias = self._linear_with_norm()
        slope = _as_array(self.bend.weight)
        if self.start and self.start.weight is not None:
            change = np.eye(len(bias), dtype=np.float32) + weight
            weight = self.start.weight @ change
            bias = self.start.bias @ change + bias
        if not all(np.isfinite(array).all() for array in (weight, bias, slope)):
            raise NabiError("Training diverged; try a lower learning rate.")
        return Head(weight, bias, slope)

    def _linear_with_norm(self) -> tuple[np.ndarray, np.ndarray]:
        """The weight (D, E) and bias (E) of Linear, with BatchNorm's running statistics folded in."""
        weight, bias = self.linear.weight, self.linear.bias
        norm = self.norm
        if isinstance(norm, nn.BatchNorm1d):
            weight, bias = nn.utils.fuse_linear_bn_weights(
                weight,
                bias,
                bn_rm=cast(Tensor, norm.running_mean),
                bn_rv=cast(Tensor, norm.running_var),
                bn_eps=norm.eps,
                bn_w=norm.weight,
                bn_b=norm.bias,
            )
        return _as_array(weight.T), _as_array(bias)


def _as_array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().cpu().numpy().copy()


@dataclass(frozen=True)
class Step:
    number: int  # from 1
    loss: float
    triplets: int
    projection: Projection


def train_projection(data: Dataset, recipe: Recipe, start: Head | None) -> Iterator[Step]:
    torch.manual_seed(recipe.seed)
    device = torch_device()
    # The starting head's linear map stays fixed, so it is applied once and not at every step.
    fixed_map = Head(start.weight, start.bias) if start else Head()
    inputs = fixed_map.project(data.features)
    on_device = torch.from_numpy(inputs).to(device)
    projection = Projection(inputs.shape[1], recipe.width, start).to(device)
    batches = Batches(data, recipe.batch_size, recipe.seed)
    labels = torch.from_numpy(batches.labels).to(device)
    losses = nn.ModuleList(stages(recipe, _cat_centres(projection, on_device, data.cats))).to(device)
    correction_loss = Triplet(recipe)
    optimiser = _optimiser(projection, losses, recipe)
    for number in range(recipe.steps):
        rows = batches.next()
        correction_rows = batches.corrections(inputs).ravel() if recipe.corrections else np.empty(0, int)
        embeddings = projection(on_device[np.concatenate([rows, correction_rows])])
        current_loss = losses[number * len(losses) // recipe.steps]  # each has an equal share of the steps
        loss, triplets = current_loss(embeddings[: len(rows)], labels[rows])
        if len(correction_rows):
            anchors, positives, negatives = embeddings[len(rows) :].chunk(3)
            loss = loss + correction_loss.on_given(anchors, positives, negatives)
            triplets += len(anchors)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        yield Step(number + 1, loss.item(), triplets, projection)


@torch.no_grad()
def _cat_centres(projection: Projection, inputs: Tensor, cats: np.ndarray) -> Tensor:
    """(C, E): each cat's mean embedding, at length 1."""
    means, _ = group_means(unit(projection(inputs).cpu().numpy()), cats)
    return torch.from_numpy(unit(means))


def _optimiser(projection: Projection, losses: nn.Module, recipe: Recipe) -> torch.optim.Optimizer:
    # A loss's own centres are parameters too; left out, they would silently stay where they began.
    undecayed = [*losses.parameters(), *projection.bend.parameters(), *projection.norm.parameters()]
    groups: list[dict[str, Any]] = [
        {"params": list(projection.linear.parameters())},
        {"params": undecayed, "weight_decay": 0},
    ]
    return torch.optim.AdamW(groups, recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True)
