"""Each loss against a value worked out with plain loops."""

import math
from itertools import combinations, permutations

import numpy as np
import pytest
import torch

from reid_core.matching.head import unit
from trainer.heads.losses import SOFTMAX_SCALE, ArcFace, Center, Contrastive, Triplet, stages
from trainer.recipe import Recipe

POINTS = unit(np.random.default_rng(3).normal(size=(9, 4)))
LABELS = [0, 0, 0, 1, 1, 1, 2, 2, 2]
BATCH = torch.tensor(POINTS, dtype=torch.float32), torch.tensor(LABELS)


def distance(one, other, power=1):
    return math.dist(POINTS[one], POINTS[other]) ** power


def cross_entropy(logits, label):
    return math.log(sum(math.exp(logit) for logit in logits)) - logits[label]


@pytest.mark.parametrize("power", [1, 2])
@pytest.mark.parametrize("miner", ["semi-hard", "hard", "all", "batch-hard"])
def test_triplet_loss_with_each_miner(miner, power):
    margin = 0.3
    leads = {
        (a, p, n): distance(a, n, power) - distance(a, p, power)
        for a, p, n in permutations(range(9), 3)
        if LABELS[a] == LABELS[p] != LABELS[n]
    }
    mined = {
        "semi-hard": [lead for lead in leads.values() if 0 < lead <= margin],
        "hard": [lead for lead in leads.values() if lead <= 0],
        "all": [lead for lead in leads.values() if lead <= margin],
        "batch-hard": [min(lead for triplet, lead in leads.items() if triplet[0] == a) for a in range(9)],
    }[miner]
    value, count = Triplet(Recipe.of(miner=miner, margin=margin, squared=power == 2))(*BATCH)
    assert count == len(mined) > 0
    assert value.item() == pytest.approx(np.mean([max(0, margin - lead) for lead in mined]), abs=1e-5)


def test_a_corrections_triplet_counts_however_hard_it_is():
    value = Triplet(Recipe()).on_given(BATCH[0][:1], -BATCH[0][:1], BATCH[0][1:2])
    assert value.item() == pytest.approx(2 - distance(0, 1) + 0.2, abs=1e-5)


@pytest.mark.parametrize(("name", "centres"), [("arcface", 1), ("subcenter-arcface", 3)])
def test_arcface_adds_its_margin_in_radians_to_the_nearest_centre(name, centres):
    torch.manual_seed(0)
    loss = ArcFace(Recipe.of(loss=name), 3, 4)
    directions = unit(loss.loss.W.detach().numpy().T).reshape(3, centres, 4)
    expected = []
    for point, label in zip(POINTS, LABELS, strict=True):
        angles = [min(math.acos(centre @ point) for centre in own) for own in directions]
        assert angles[label] + 0.4 < math.pi
        logits = [64 * math.cos(angle + 0.4 * (cat == label)) for cat, angle in enumerate(angles)]
        expected.append(cross_entropy(logits, label))
    assert loss(*BATCH)[0].item() == pytest.approx(np.mean(expected), rel=1e-4)


def test_contrastive_loss():
    pairs = [(LABELS[i] == LABELS[j], distance(i, j, 2)) for i, j in combinations(range(9), 2)]
    expected = np.mean([squared if same else max(0, 1.5 - squared) for same, squared in pairs])
    assert Contrastive(1.5)(*BATCH)[0].item() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("weight", [0, 0.7])
def test_center_loss(weight):
    loss = Center(weight, 3, 4)
    loss.start_at(BATCH[0][::3])
    bias = loss.classifier.bias.detach().numpy()
    expected = [
        cross_entropy(SOFTMAX_SCALE * (POINTS[::3] @ POINTS[row] + bias), label)
        + weight * distance(row, 3 * label, 2) / 2
        for row, label in enumerate(LABELS)
    ]
    assert loss(*BATCH)[0].item() == pytest.approx(np.mean(expected), abs=1e-4)


def test_the_staged_recipe_is_arcface_then_triplet():
    assert [type(stage) for stage in stages(Recipe.of(loss="staged"), BATCH[0][:3])] == [ArcFace, Triplet]
