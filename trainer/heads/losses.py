"""The losses. Each takes embeddings (B, E) and labels (B) from 0, and gives a value and the triplets it used."""

import math

import torch
from pytorch_metric_learning import distances, losses, miners, reducers
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize

from trainer.recipe import Loss, Miner, Recipe

SOFTMAX_SCALE = 16.0  # embeddings have length 1, which alone gives a softmax too little to work with
CENTRE_JITTER = 0.3  # the length of the noise that sets one cat's sub-centres apart at the start


class Triplet(nn.Module):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        distance = distances.LpDistance(power=2 if recipe.squared else 1)
        self.loss = losses.TripletMarginLoss(recipe.margin, distance=distance, reducer=reducers.MeanReducer())
        if recipe.miner == Miner.BATCH_HARD:
            self.miner = miners.BatchHardMiner(distance=distance)
        else:
            kind = recipe.miner.replace("-", "")  # the library takes any spelling but "semihard" to mean "all"
            self.miner = miners.TripletMarginMiner(recipe.margin, kind, distance=distance)

    def forward(self, embeddings: Tensor, labels: Tensor) -> tuple[Tensor, int]:
        triplets = self.miner(embeddings, labels)
        return self.loss(embeddings, labels, triplets), len(triplets[0])

    def on_given(self, anchors: Tensor, positives: Tensor, negatives: Tensor) -> Tensor:
        """The loss of these very triplets, which no miner may pass over."""
        triplets = torch.arange(3 * len(anchors), device=anchors.device).chunk(3)
        return self.loss(torch.cat([anchors, positives, negatives]), indices_tuple=triplets)


class ArcFace(nn.Module):
    def __init__(self, recipe: Recipe, cats: int, width: int) -> None:
        super().__init__()
        self.loss = losses.SubCenterArcFaceLoss(
            num_classes=cats,
            embedding_size=width,
            margin=math.degrees(recipe.arc_margin_radians),
            scale=recipe.arc_scale,
            sub_centers=1 if recipe.loss == Loss.ARCFACE else recipe.sub_centers,
        )

    def forward(self, embeddings: Tensor, labels: Tensor) -> tuple[Tensor, int]:
        return self.loss(embeddings, labels), 0

    def start_at(self, centres: Tensor) -> None:
        """Random centres would tear a good starting head apart, so they begin near each cat's mean."""
        spread = centres.repeat_interleave(self.loss.sub_centers, 0).T
        self.loss.W.data = spread + CENTRE_JITTER * normalize(torch.randn_like(spread), dim=0)


class Contrastive(nn.Module):
    """The mean over all pairs. The library's own averages the two kinds of pair separately."""

    def __init__(self, margin: float) -> None:
        super().__init__()
        self.margin = margin

    def forward(self, embeddings: Tensor, labels: Tensor) -> tuple[Tensor, int]:
        one, other = torch.triu_indices(len(labels), len(labels), 1, device=labels.device)
        all_squared_distances = 2 - 2 * normalize(embeddings) @ normalize(embeddings).T
        squared = all_squared_distances[one, other]
        same_cat = labels[one] == labels[other]
        return torch.where(same_cat, squared, (self.margin - squared).relu()).mean(), 0


class Center(nn.Module):
    def __init__(self, weight: float, cats: int, width: int) -> None:
        super().__init__()
        self.weight = weight
        self.classifier = nn.Linear(width, cats)
        self.centres = nn.Parameter(torch.zeros(cats, width))

    def forward(self, embeddings: Tensor, labels: Tensor) -> tuple[Tensor, int]:
        embeddings = normalize(embeddings)
        pull = (embeddings - self.centres[labels]).square().sum(1).mean() / 2
        return cross_entropy(SOFTMAX_SCALE * self.classifier(embeddings), labels) + self.weight * pull, 0

    def start_at(self, centres: Tensor) -> None:
        self.centres.data = centres.clone()
        self.classifier.weight.data = centres.clone()


def stages(recipe: Recipe, centres: Tensor) -> list[nn.Module]:
    """The losses to train with, one after the other. `centres` (C, E) are the cats' mean embeddings at the start."""
    if recipe.loss == Loss.TRIPLET:
        return [Triplet(recipe)]
    if recipe.loss == Loss.CONTRASTIVE:
        return [Contrastive(recipe.contrastive_margin)]
    cats, width = centres.shape
    first = Center(recipe.center_weight, cats, width) if recipe.loss == Loss.CENTER else ArcFace(recipe, cats, width)
    first.start_at(centres)
    return [first, Triplet(recipe)] if recipe.loss == Loss.STAGED else [first]
