"""What a run did to the live model, as it stands today. The page and the command both say this."""

from dataclasses import dataclass
from enum import StrEnum

from gallery.recognition.models import Models
from trainer.runs import Run


class Effect(StrEnum):
    LIVE = "live"  # it put live the model that is live now
    WAS_LIVE = "was_live"
    KEPT = "kept"  # it kept the model that is live now
    WAS_KEPT = "was_kept"
    NONE = "none"  # an experiment, a repeat, or a run that was overtaken or did not finish


@dataclass(frozen=True)
class RunEffect:
    effect: Effect
    model_id: int | None
    live_id: int


def effect_of(run: Run, models: Models) -> RunEffect:
    live_id = models.live().id
    # Ask the record too: a run that was killed just after its model went live never told the registry.
    made = models.made_by(run.id, run.started_at)
    model_id = run.result.model_id or made
    if model_id is None:
        effect = Effect.NONE
    elif run.result.went_live or model_id == made:
        effect = Effect.LIVE if model_id == live_id else Effect.WAS_LIVE
    else:
        effect = Effect.KEPT if model_id == live_id else Effect.WAS_KEPT
    return RunEffect(effect, model_id, live_id)
