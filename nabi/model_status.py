"""What the live model's answers rest on, in the same sentences on the page and from the command."""

from gallery.recognition.models import Model
from nabi.web.texts import Texts
from reid_core.matching.verdict import Rule
from trainer.evaluation.calibration import CATS_WITHOUT_STARTER
from trainer.evaluation.folds import FEWEST_CATS, FEWEST_REVISITED


def model_status(t: Texts, model: Model, rule: Rule) -> list[str]:
    sentences = [t("training.outdated")] if model.is_outdated else []
    calibration = model.calibration
    if calibration.judge is None:
        sentences.append(t("training.no_judge", cats=FEWEST_CATS, revisited=FEWEST_REVISITED))
    elif calibration.cats:
        sentences.append(t("training.calibrated", n=calibration.cats))
    else:
        sentences.append(t("training.uncalibrated"))
    if rule.fixed is not None:
        sentences.append(t("training.overridden", cosine=rule.fixed))
    elif calibration.judge is None:
        sentences.append(t("training.always_unsure"))
    elif not model.can_match:
        sentences.append(t("training.never_matches", cats=CATS_WITHOUT_STARTER))
    return sentences
