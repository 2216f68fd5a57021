"""Which backbone a comparison recommends."""

from dataclasses import dataclass

from trainer.evaluation.results import Row
from trainer.runs import Run, Status


@dataclass(frozen=True)
class Recommendation:
    row: Row  # the live backbone's own, unless another is clearly better
    is_switch: bool
    best_other: Row | None  # the other backbone that gained most; None if none could be tried


def recommendation(run: Run) -> Recommendation | None:
    """None unless the run is a finished comparison of backbones.

    A backbone must rank clearly better than the live one under the same head, and than the live model as it is.
    """
    experiment, result = run.order.experiment, run.result
    if not experiment or not experiment.recommends or run.status != Status.DONE or not result.baseline:
        return None
    live = result.baseline.backbone.fingerprint
    staying = [row for row in result.rows if row.backbone.fingerprint == live]
    if not staying:
        return None
    gains = [(row.backbone_gain.value, row) for row in result.rows if row.backbone_gain]
    others = [row for _, row in sorted(gains, key=lambda pair: -pair[0])]
    winners = [row for row in others if all(gain and gain.low > 0 for gain in (row.backbone_gain, row.gain))]
    return Recommendation((winners or staying)[0], bool(winners), next(iter(winners or others), None))
