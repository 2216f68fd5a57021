"""Which recipe wins, and how the others stand."""

from collections.abc import Sequence

from gallery.recognition.models import Model
from reid_core.matching.head_kinds import HeadKind
from reid_core.matching.metrics import estimate
from reid_core.matching.verdict import Rule
from trainer.dataset import Dataset
from trainer.evaluation.judged import Judged
from trainer.evaluation.results import Baseline, Standing
from trainer.recipe import NO_HEAD, STARTER, WHITENING, Recipe
from trainer.report import calibrated
from trainer.study import Study

DEFAULT_RULE = Rule()


def beats(study: Study, recipe: Recipe, holder: Study, held: Sequence[Recipe], rule: Rule) -> bool:
    """The rule for every switch: rank clearly better than each of `held`, and not match clearly fewer known cats.

    `holder` is the same study, or one with the same labels and folds on another backbone.
    """
    if not all(study.gain(recipe, one, holder).low > 0 for one in held):
        return False
    challenger = calibrated(study.chooser, recipe, rule)
    return not any(matches_fewer(challenger, calibrated(holder.chooser, one, rule)) for one in held)


def beats_live(study: Study, recipe: Recipe, live: Study, rule: Rule) -> bool:
    """Another backbone must also beat the live one retrained, or any backbone would beat an old head."""
    return beats(study, recipe, live, [live.live] if study is live else [live.live, WHITENING], rule)


def choose(study: Study, candidate: Recipe, live: Recipe, rule: Rule = DEFAULT_RULE) -> Recipe:
    """Whitening wins unless it ranks clearly worse than what a new gallery starts with. Any other has to beat it."""
    trusted = [WHITENING]
    if candidate.head == HeadKind.WHITENING:
        trusted.append(candidate)

    winner = untrained(study.data)
    for recipe in trusted:
        clearly_worse = study.gain(recipe, over=winner).high < 0
        if not clearly_worse:
            winner = recipe
    for recipe in (live, candidate):
        if beats(study, recipe, study, [winner], rule):
            winner = recipe
    return winner


def untrained(data: Dataset) -> Recipe:
    """What a new gallery starts with."""
    return STARTER if data.starter else NO_HEAD


def matches_fewer(challenger: Judged, holder: Judged) -> bool:
    """Both were asked the same questions, in the same order."""
    pairs = list(zip(challenger.known_photos(), holder.known_photos(), strict=True))
    differences = [int(challenger.is_right_match(new)) - int(holder.is_right_match(old)) for new, old in pairs]
    gain = estimate(differences, [trial.cat for trial, _ in pairs])
    return gain is not None and gain.high < 0


def baseline_of(study: Study, live: Model) -> Baseline:
    """`study` is on the live backbone."""
    recipe = Recipe.of(**live.recipe)
    ranks = study.outcome(recipe).ranks
    return Baseline(live.id, live.backbone, recipe.name, study.within(ranks, 1), study.within(ranks, 5))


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
