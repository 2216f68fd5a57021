"""Which recipe wins, and how the others stand."""

from trainer.recipe import NO_HEAD, WHITENING, HeadKind, Recipe
from trainer.results import Standing
from trainer.study import Study


def choose(study: Study, candidate: Recipe, live: Recipe) -> Recipe:
    """Whitening and the live recipe win unless clearly worse; anything else must be clearly better."""
    trusted = [WHITENING]
    if live.head != HeadKind.NONE:
        trusted.append(live)
    if candidate.head == HeadKind.WHITENING:
        trusted.append(candidate)

    winner = NO_HEAD
    for recipe in trusted:
        clearly_worse = study.gain(recipe, over=winner).high < 0
        if not clearly_worse:
            winner = recipe
    clearly_better = study.gain(candidate, over=winner).low > 0
    return candidate if clearly_better else winner


def standings(study: Study, recipes: list[Recipe]) -> list[Standing]:
    """The best first, each name once."""
    by_name = {recipe.name: recipe for recipe in recipes}
    table = [_standing(study, recipe) for recipe in by_name.values()]
    return sorted(table, key=lambda standing: -standing.gain.value)


def _standing(study: Study, recipe: Recipe) -> Standing:
    ranks = study.outcome(recipe).ranks
    return Standing(
        name=recipe.name,
        recipe=recipe.model_dump(mode="json"),
        rank1=study.within(ranks, 1),
        rank5=study.within(ranks, 5),
        gain=study.gain(recipe, over=WHITENING),
    )
