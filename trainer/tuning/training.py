"""Training a backbone's last blocks on crops, one epoch after another."""

import math
import random
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import torch
from PIL import Image
from timm.models import group_parameters
from torch import Tensor, nn

from gallery.recognition.prefetching import ahead
from reid_core.errors import NabiError
from reid_core.images.box import WHOLE
from reid_core.matching.head import unit
from reid_core.matching.metrics import rounded, score_pairs
from reid_core.matching.row_groups import group_means, places_within
from reid_core.matching.trials import ranks
from reid_core.networks.backbones import Backbone
from reid_core.networks.devices import torch_device
from reid_core.networks.torch_modules import load_trunk, pooled
from trainer.dataset import Dataset
from trainer.heads.augmenting import augment
from trainer.heads.batches import PHOTOS_A_CAT, Batches
from trainer.heads.losses import stages
from trainer.tuning.plan import ALL_BLOCKS, MOST_EPOCHS, Parts, Tuning

CENTRES_RATE = 0.001  # the learning rate of a loss's own parameters
WARM_UP_STEPS = 20
LONGEST_GRADIENT = 1.0
PHOTOS_AT_ONCE_ON_A_CPU = 16  # which keeps DINOv2-B under 3 GB
FEWEST_AT_ONCE = 2 * PHOTOS_A_CAT  # a triplet needs two cats
MOST_VALIDATING = 1500  # photos
TIMED_PHOTOS = 4
FEWEST_TRAINING = 2  # cats
NUMBERED_LAYER = re.compile(r"\.\d+\.")


@dataclass
class Course:
    """How far the training has come."""

    losses: list[float] = field(default_factory=list)  # of each step that is done
    precisions: list[float] = field(default_factory=list)  # the validation cats' mAP: frozen, and after each epoch
    rank1: list[float] = field(default_factory=list)  # likewise

    @property
    def step(self) -> int:
        return len(self.losses)

    @property
    def epochs(self) -> int:
        return len(self.precisions) - 1

    @property
    def best_epoch(self) -> int:
        """From 1. It is 0 only until the first has ended."""
        return 1 + int(np.argmax(self.precisions[1:])) if self.precisions[1:] else 0


class Training:
    """The network stays in evaluation mode, so that a small batch cannot spoil its BatchNorm statistics."""

    def __init__(self, backbone: Backbone, tuning: Tuning, parts: Parts, picture: Callable[[str], Image.Image]) -> None:
        """`picture` gives the cat of one of the datasets' `crops`."""
        if parts.train.cat_count < FEWEST_TRAINING:
            raise NabiError("Tuning takes at least two cats to train on.")
        torch.manual_seed(tuning.recipe.seed)
        self.backbone = backbone
        self.tuning = tuning
        self.recipe = recipe = tuning.recipe
        self.train = parts.train
        self.validation = _first_of_each_cat(parts.validation, max(2, MOST_VALIDATING // parts.validation.cat_count))
        self.picture = picture
        self.device = torch_device()
        self.trunk = load_trunk(backbone).to(self.device)
        self.network = pooled(self.trunk, backbone)
        self.tuned = _last_blocks(self.trunk, tuning.blocks)
        for weight in self.tuned.values():
            weight.requires_grad_()
        self.at_once = recipe.batch_size if self.device == "cuda" else PHOTOS_AT_ONCE_ON_A_CPU
        self.recomputes = False  # activations in the backward pass, to save their memory
        self.steps_an_epoch = math.ceil(
            len(self.train) / min(recipe.batch_size, len(Batches(self.train, recipe.batch_size, 0).next()))
        )
        self.course = Course()
        self.best: dict[str, Tensor] = {}

    def estimate_seconds(self) -> float:
        """For all epochs that are left, from a few photos. It changes no weight."""
        self._within_memory(self._seconds_a_photo)  # the first pass is slower than any other, and reads the photos
        forward, both = self._within_memory(self._seconds_a_photo)
        epochs = self.tuning.epochs - self.course.step / self.steps_an_epoch
        return epochs * (both * len(self.train) + forward * len(self.validation))

    def _seconds_a_photo(self) -> tuple[float, float]:
        """To its features, and to its gradient."""
        crops = self.train.crops[: self.at_once if self.device == "cuda" else TIMED_PHOTOS]
        began = time.perf_counter()
        total = self._forward(self._pixels(crops, chance=random.Random(0))).sum()
        total.item()  # a GPU works on until a number is asked for
        forward = time.perf_counter() - began
        total.backward()
        total.item()
        self.trunk.zero_grad()
        return forward / len(crops), (time.perf_counter() - began) / len(crops)

    def begin(self, state: dict[str, Any] | None, progress: Callable[[float], None]) -> None:
        """From the start, or from what `state()` once gave."""
        if state:
            centres = state["centres"]
        else:
            some = _first_of_each_cat(self.train, PHOTOS_A_CAT)
            centres = torch.from_numpy(unit(group_means(self.features(some, progress), some.cats)[0]))
        self.centres = centres
        self.losses = nn.ModuleList(stages(self.recipe, centres)).to(self.device)
        groups: list[dict[str, Any]] = [
            {"params": [weight for weight in self.tuned.values() if weight.ndim > 1]},
            {"params": [weight for weight in self.tuned.values() if weight.ndim <= 1], "weight_decay": 0},
            {"params": list(self.losses.parameters()), "weight_decay": 0, "lr": CENTRES_RATE},
        ]
        self.optimiser = torch.optim.AdamW(groups, self.recipe.learning_rate, weight_decay=self.recipe.weight_decay)
        self.scaler = torch.amp.GradScaler(self.device, enabled=self.device == "cuda")
        if state is None:
            self._validate(progress)
            return
        self.course, self.best = Course(**state["course"]), state["best"]
        self.trunk.load_state_dict(state["tuned"], strict=False)
        self.losses.load_state_dict(state["losses"])
        self.optimiser.load_state_dict(state["optimiser"])
        if state["scaler"]:  # a CPU has none
            self.scaler.load_state_dict(state["scaler"])

    def state(self) -> dict[str, Any]:
        return {
            "course": asdict(self.course),
            "centres": self.centres,
            "tuned": {name: weight.detach() for name, weight in self.tuned.items()},
            "best": self.best,
            "losses": self.losses.state_dict(),
            "optimiser": self.optimiser.state_dict(),
            "scaler": self.scaler.state_dict(),
        }

    def best_weights(self) -> dict[str, Tensor]:
        """Of the whole network, as they were after its best epoch."""
        return {name: weight.cpu().contiguous() for name, weight in (self.trunk.state_dict() | self.best).items()}

    @property
    def is_done(self) -> bool:
        epochs = self.course.epochs
        last_stage_began = math.ceil(self.tuning.epochs * (len(self.losses) - 1) / len(self.losses))
        waited = epochs - max(self.course.best_epoch, last_stage_began)
        return epochs >= self.tuning.epochs or waited >= self.tuning.patience

    def steps(self, progress: Callable[[float], None]) -> Iterator[None]:
        """Yields after each step, when `state()` is whole. A step's photos follow from its number and the seed."""
        course = self.course
        while not self.is_done:
            epoch, done = divmod(course.step, self.steps_an_epoch)
            batches = Batches(self.train, self.recipe.batch_size, self.recipe.seed * MOST_EPOCHS + epoch)
            numbered = islice(enumerate(batches.next() for _ in range(self.steps_an_epoch)), done, None)
            for (number, rows), pixels in ahead(partial(self._augmented, epoch), numbered):
                course.losses.append(rounded(self._step(pixels.result(), torch.from_numpy(batches.labels[rows]))))
                if number + 1 == self.steps_an_epoch:
                    self._end_epoch(progress)
                yield

    def _end_epoch(self, progress: Callable[[float], None]) -> None:
        self._validate(progress)
        if self.course.best_epoch == self.course.epochs:
            self.best = {name: weight.detach().to("cpu", copy=True) for name, weight in self.tuned.items()}

    def _step(self, pixels: Tensor, labels: Tensor) -> float:
        loss = self._within_memory(partial(self._accumulate, pixels, labels.to(self.device)))
        warmth = min(1, (self.course.step + 1) / WARM_UP_STEPS)
        for group in self.optimiser.param_groups[:-1]:
            group["lr"] = warmth * self.recipe.learning_rate
        self.scaler.unscale_(self.optimiser)
        nn.utils.clip_grad_norm_(self.tuned.values(), LONGEST_GRADIENT)
        self.scaler.step(self.optimiser)
        self.scaler.update()
        if not math.isfinite(loss):
            raise NabiError("Training diverged; try a lower learning rate.")
        return loss

    def _accumulate(self, pixels: Tensor, labels: Tensor) -> float:
        """The gradient of a whole batch, a few cats at a time. Pairs and triplets are mined within those."""
        self.optimiser.zero_grad()
        stage = self.course.step * len(self.losses) // (self.steps_an_epoch * self.tuning.epochs)
        pieces = math.ceil(len(labels) / self.at_once)
        total = 0.0
        for some, their_labels in zip(pixels.tensor_split(pieces), labels.tensor_split(pieces), strict=True):
            features = self._forward(some)
            loss = self.losses[stage](features, their_labels)[0] + 0 * features.sum()  # no triplet gives no graph
            self.scaler.scale(loss / pieces).backward()
            total += loss.item() / pieces
        return total

    def _within_memory(self, work: Callable[[], Any]) -> Any:
        """When the GPU is full, first compute activations twice, and then take fewer photos at once."""
        while True:
            try:
                return work()
            except torch.OutOfMemoryError:
                if self.recomputes and self.at_once <= FEWEST_AT_ONCE:
                    raise NabiError("The GPU's memory is too small for that; train fewer blocks.") from None
            torch.cuda.empty_cache()
            if self.recomputes:
                self.at_once = max(FEWEST_AT_ONCE, self.at_once // 2)
            else:
                _timm_model(self.trunk).set_grad_checkpointing()
                self.recomputes = True

    def _forward(self, pixels: Tensor) -> Tensor:
        """In fp16 on a GPU, since a T4 has no bf16."""
        with torch.autocast(self.device, torch.float16, enabled=self.device == "cuda"):
            return self.network(pixels.to(self.device)).float()

    def _validate(self, progress: Callable[[float], None]) -> None:
        vectors, who = self.features(self.validation, progress), self.validation.who
        rows = list(range(len(vectors)))
        found = ranks(vectors, who, rows)
        self.course.precisions.append(rounded(np.nanmean(score_pairs(vectors, who, rows).precision)))
        self.course.rank1.append(rounded((found[np.isfinite(found)] == 1).mean()))

    @torch.no_grad()
    def features(self, data: Dataset, progress: Callable[[float], None]) -> np.ndarray:
        """(N, D), of length 1."""
        pieces = np.array_split(data.crops, math.ceil(len(data) / PHOTOS_AT_ONCE_ON_A_CPU))
        features: list[np.ndarray] = []
        for _, pixels in ahead(self._pixels, pieces):
            progress(len(features) / len(pieces))
            features.append(self._forward(pixels.result()).cpu().numpy())
        return unit(np.concatenate(features))

    def _augmented(self, epoch: int, batch: tuple[int, np.ndarray]) -> Tensor:
        number, rows = batch
        return self._pixels(self.train.crops[rows], random.Random(f"{self.recipe.seed} {epoch} {number}"))

    def _pixels(self, crops: np.ndarray, chance: random.Random | None = None) -> Tensor:
        pictures = (augment(self.picture(crop), WHOLE, chance) if chance else self.picture(crop) for crop in crops)
        return torch.from_numpy(np.concatenate([self.backbone.preprocess(one, WHOLE) for one in pictures]))


def _timm_model(trunk: Any) -> Any:
    """MiewID has one inside it."""
    return getattr(trunk, "backbone", trunk)


def _last_blocks(trunk: nn.Module, blocks: int | str) -> dict[str, nn.Parameter]:
    """By name, the weights of the last blocks and of whatever follows them. timm knows where each block begins."""
    weights = dict(trunk.named_parameters())
    if blocks == ALL_BLOCKS:
        return weights
    model = _timm_model(trunk)
    groups = [names for _, names in sorted(group_parameters(model, model.group_matcher(coarse=False)).items())]
    starts = [place for place, names in enumerate(groups) if any(map(NUMBERED_LAYER.search, names))]
    if not 1 <= int(blocks) <= len(starts):
        raise NabiError("This backbone has {n} blocks; train from 1 to {n} of them, or all.", n=len(starts))
    frozen = {id(model.get_parameter(name)) for names in groups[: starts[-int(blocks)]] for name in names}
    return {name: weight for name, weight in weights.items() if id(weight) not in frozen}


def _first_of_each_cat(data: Dataset, most: int) -> Dataset:
    """From as many different visits as can be."""
    by_visit = np.argsort(data.visits, kind="stable")
    place_in_visit = np.empty(len(data), int)
    place_in_visit[by_visit] = places_within(np.unique(data.visits, return_counts=True)[1])
    rows = np.lexsort((place_in_visit, data.cats))
    return data.take(np.sort(rows[places_within(np.unique(data.cats, return_counts=True)[1]) < most]))
