"""The projection head (Linear, BatchNorm, PReLU) and its training loop."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from reid_core.errors import NabiError
from reid_core.groups import group_means
from reid_core.head import Head, unit
from trainer.batches import Batches
from trainer.dataset import Dataset
from trainer.losses import Triplet, stages
from trainer.recipe import Recipe


class Projection(nn.Module):
    """From a starting head, Linear is that head's map followed by (identity + change), with BatchNorm held at the
    identity. Steps are then taken among whitened directions, and weight decay pulls back toward the start.
    """

    def __init__(self, size: int, width: int, start: Head | None) -> None:
        super().__init__()
        self.start = start
        self.linear = nn.Linear(size, size if start else width)
        self.norm = nn.Identity() if start else nn.BatchNorm1d(width)
        self.bend = nn.PReLU(self.linear.out_features, 1.0 if start else 0.25)
        if start:
            nn.init.zeros_(self.linear.weight)
            nn.init.zeros_(self.linear.bias)
            if start.slope is not None:
                self.bend.weight.data = torch.tensor(start.slope)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.bend(inputs + self.linear(inputs) if self.start else self.norm(self.linear(inputs)))

    @torch.no_grad()
    def as_head(self) -> Head:
        weight, bias = self.linear.weight.T, self.linear.bias
        if isinstance(self.norm, nn.BatchNorm1d):
            weight, bias = nn.utils.fuse_linear_bn_weights(
                *(self.linear.weight, bias, self.norm.running_mean, self.norm.running_var),  # type: ignore[arg-type]
                *(self.norm.eps, self.norm.weight, self.norm.bias),
            )
            weight = weight.T
        arrays = [tensor.detach().cpu().numpy().copy() for tensor in (weight, bias, self.bend.weight)]
        if self.start and self.start.weight is not None:
            change = np.eye(len(arrays[1]), dtype=np.float32) + arrays[0]
            arrays[:2] = self.start.weight @ change, self.start.bias @ change + arrays[1]
        if not all(np.isfinite(array).all() for array in arrays):
            raise NabiError("Training diverged; try a lower learning rate.")
        return Head(*arrays)


@dataclass(frozen=True)
class Step:
    number: int  # from 1
    loss: float
    triplets: int
    projection: Projection


def train_projection(data: Dataset, recipe: Recipe, start: Head | None) -> Iterator[Step]:
    torch.manual_seed(recipe.seed)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    inputs = (Head(start.weight, start.bias) if start else Head()).project(data.features)
    on_device = torch.from_numpy(inputs).to(device)
    projection = Projection(inputs.shape[1], recipe.width, start).to(device)
    batches = Batches(data, recipe.batch_size, recipe.seed)
    labels = torch.from_numpy(batches.labels).to(device)
    with torch.no_grad():
        centres = unit(group_means(unit(projection(on_device).cpu().numpy()), data.cats)[0])
    losses = nn.ModuleList(stages(recipe, torch.from_numpy(centres))).to(device)
    triplet = Triplet(recipe)
    # A loss's own centres are parameters too; left out, they would silently stay where they began.
    undecayed = [*losses.parameters(), *projection.bend.parameters(), *projection.norm.parameters()]
    groups = [{"params": list(projection.linear.parameters())}, {"params": undecayed, "weight_decay": 0}]
    optimiser = torch.optim.AdamW(groups, recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True)  # type: ignore[arg-type]
    for number in range(recipe.steps):
        rows = batches.next()
        given = batches.corrections(inputs).ravel() if recipe.corrections else rows[:0]
        embeddings = projection(on_device[np.concatenate([rows, given])])
        loss, triplets = losses[number * len(losses) // recipe.steps](embeddings[: len(rows)], labels[rows])
        if len(given):
            loss = loss + triplet.on_given(*embeddings[len(rows) :].chunk(3))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        yield Step(number + 1, loss.item(), triplets + len(given) // 3, projection)


def peak_gpu_megabytes() -> int:
    return torch.cuda.max_memory_allocated() // 2**20 if torch.cuda.is_initialized() else 0
