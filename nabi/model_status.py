"""What the live model's answers rest on, in the same sentences on the page and from the command."""

from gallery.recognition.models import Model
from nabi.texts import Texts
from reid_core.matching.calibration import CATS_WITHOUT_STARTER
from reid_core.matching.verdict import Rule
from trainer.evaluation.folds import FEWEST_CATS, FEWEST_REVISITED


def model_status(t: Texts, model: Model, rule: Rule) -> list[str]:
    sentences = (
        [
            t(
                "This model is from another release of Nabi, and its own judge no longer applies. Retraining brings "
                "it up to date; a running server starts that by itself, unless the last run failed or was cancelled."
            )
        ]
        if model.is_outdated
        else []
    )
    calibration = model.calibration
    if calibration.judge is None:
        sentences.append(
            t(
                "It has no judge, so answers have no probabilities. "
                "A retrain can fit one once {cats} cats are named, {revisited} of them seen on two visits.",
                cats=FEWEST_CATS,
                revisited=FEWEST_REVISITED,
            )
        )
    elif calibration.cats:
        sentences.append(
            t("Its judge, which gives the probabilities, was adjusted on {n} cats of this gallery.", n=calibration.cats)
        )
    else:
        sentences.append(
            t(
                "Its judge, which gives the probabilities, is the one that Nabi ships. "
                "It follows your named photos until a retrain adjusts it fully."
            )
        )
    if rule.fixed is not None:
        sentences.append(t("The fixed cosine {cosine:g} decides the verdicts, in place of a judge.", cosine=rule.fixed))
    elif calibration.judge is None:
        sentences.append(t("Until then it never says “match” or “a new cat”."))
    elif not model.can_match:
        sentences.append(
            t("It never says “match” until its judge has been adjusted on {cats} cats.", cats=CATS_WITHOUT_STARTER)
        )
    return sentences
