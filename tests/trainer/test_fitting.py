import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import trainer.fitting
import trainer.heads.projection
from reid_core.errors import NabiError
from reid_core.matching.head import Head, unit
from tests.support.datasets import dataset
from trainer.evaluation.comparison import choose
from trainer.evaluation.folds import TooLittleData, split
from trainer.fitting import Fitter, fit
from trainer.heads.batches import Batches
from trainer.recipe import NO_HEAD, WHITENING, Loss, Miner, Recipe
from trainer.study import Study

METHODS = [
    *(Recipe(loss=loss, steps=6) for loss in Loss),
    *(Recipe(miner=miner, steps=6) for miner in Miner),
    Recipe.of(start="random", steps=6),
    Recipe.of(start="live", steps=6),
    WHITENING,
]


@pytest.mark.parametrize("recipe", METHODS, ids=lambda recipe: recipe.name)
@pytest.mark.parametrize("cats", [2, 1000])
def test_every_method_is_seeded_and_works_from_two_cats_to_a_thousand(recipe, cats):
    data = dataset(cats, visits=2, photos=1)
    first, again = fit(data, recipe), fit(data, recipe)
    assert first.to_bytes() == again.to_bytes()
    assert np.linalg.norm(first(data.features), axis=1) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("loss", Loss)
def test_every_loss_learns_from_random_weights(loss):
    study = Study(dataset(40), folds=2)
    assert study.gain(Recipe.of(loss=loss, start="random", width=64, learning_rate=0.01, steps=80), NO_HEAD).low > 0


@pytest.mark.parametrize("start", ["whitening", "random"])
def test_the_stored_head_computes_what_the_trained_network_does(start):
    data, recipe = dataset(5), Recipe.of(start=start, steps=20, learning_rate=0.02, margin=2)
    *_, last = Fitter(data).steps(recipe)
    inputs = (last.projection.start or Head()).project(data.features)
    expected = unit(last.projection.eval()(torch.from_numpy(inputs)).detach().numpy())
    np.testing.assert_allclose(last.projection.as_head()(data.features), expected, atol=1e-4)


def test_a_run_can_go_on_from_the_live_head():
    data = dataset(6)
    live = fit(dataset(9, seed=1), Recipe.of(start="random", steps=5))
    continued = Fitter(data, live=live).fit(Recipe.of(start="live", steps=1, learning_rate=1e-7))
    np.testing.assert_allclose(continued(data.features), live(data.features), atol=1e-4)


def test_cats_with_two_photos_are_in_the_batches_and_teach():
    data = dataset(50, visits=2, photos=1)
    batches = Batches(data, 16, 0)
    assert {row for _ in range(7) for row in batches.next()} == set(range(100))
    assert Study(data).gain(WHITENING, NO_HEAD).low > 0


def test_too_little_data_says_what_is_missing():
    with pytest.raises(TooLittleData, match="two photos"):
        fit(dataset(5, visits=1, photos=1), Recipe())
    with pytest.raises(TooLittleData, match="the gallery has 5 and 0"):
        split(dataset(5, visits=1))


@pytest.mark.parametrize("options", [{"miner": "semihard"}, {"margin": -1}, {"lr": 1}, {"learning_rate": "nan"}])
def test_a_wrong_option_is_named(options):
    with pytest.raises(NabiError, match=next(iter(options))):
        Recipe.of(**options)


def test_whitening_has_one_result_whatever_the_seed():
    first, second = (fit(dataset(12), Recipe.of(head="whitening", width=8, seed=seed)) for seed in (0, 1))
    assert first.to_bytes() == second.to_bytes()


@given(st.integers(6, 40), st.integers(2, 10), st.integers(0, 99))
def test_folds_share_no_cat_and_no_visit_and_hold_each_cat_out_once(cats, count, seed):
    data = dataset(cats)
    folds = split(data, count, seed)
    assert sorted(row for fold in folds for row in fold.held_out) == list(range(len(data)))
    for fold in folds:
        assert set(fold.queries) <= set(fold.held_out)
        for column in (data.cats, data.visits):
            assert not set(column[fold.train]) & set(column[fold.held_out])


def test_no_head_is_fitted_on_a_cat_that_it_is_scored_on(monkeypatch):
    data, seen = dataset(12), []
    for module, name in ((trainer.fitting, "fit_whitening"), (trainer.heads.projection, "train_projection")):
        real = getattr(module, name)
        monkeypatch.setattr(
            module, name, lambda data, *rest, real=real: seen.append(set(data.cats)) or real(data, *rest)
        )
    study = Study(data, 3, views=data, live=Recipe(steps=2))
    study.outcome(Recipe.of(start="live", self_supervised=True, steps=2))
    allowed = [set(data.cats) - set(data.cats[fold.queries]) for fold in study.folds]
    assert seen == [cats for cats in allowed for _ in range(3)]


def test_a_recipe_must_be_clearly_better_than_whitening_even_if_it_is_live():
    study, tie = Study(dataset(30)), Recipe(steps=1, learning_rate=1e-9)
    bad = Recipe.of(start="random", steps=1)
    assert choose(study, tie, NO_HEAD) == WHITENING
    assert choose(study, bad, tie) == WHITENING
    assert choose(study, tie, bad) == WHITENING
