"""What a run comes to: which backbone a comparison recommends, and one sentence on what won and by how much."""

from dataclasses import dataclass

from reid_core.matching.metrics import Estimate
from reid_core.terms import Term
from trainer.evaluation.results import Baseline, Result, Row, Tuned
from trainer.orders import PutLive, Retrain
from trainer.runs import Run, Status

NOT_MEASURED = "–"


@dataclass(frozen=True)
class Recommendation:
    row: Row  # the live backbone's own, unless another is clearly better
    is_switch: bool
    best_other: Row | None  # the best other backbone's; None if none could be tried


def recommendation(run: Run) -> Recommendation | None:
    """None unless the run is a finished comparison of backbones."""
    baseline = run.result.baseline
    if not run.experiment or not run.experiment.recommends or run.status != Status.DONE or not baseline:
        return None
    rows = best_first(run.result.rows)
    staying = [row for row in rows if row.backbone.fingerprint == baseline.backbone.fingerprint]
    other = next((row for row in rows if row not in staying), None)
    if other and other.beats_live:
        return Recommendation(other, True, other)
    return Recommendation(staying[0], False, other) if staying else None


def best_first(rows: list[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: (not row.beats_live, -(row.gain.value if row.gain else row.reciprocal_rank)))


def conclusion(run: Run) -> Term | None:
    """None where nothing was measured."""
    result = run.result
    if run.status != Status.DONE:
        return None
    if result.tuned:
        return _of_tuning(result.tuned)
    if result.rows:
        return _of_rows(run)
    if isinstance(run.order, Retrain | PutLive) and result.report and result.standings:
        return _of_retrain(result, is_forced=run.order.force)
    return None


def _of_rows(run: Run) -> Term | None:
    advice, baseline = recommendation(run), run.result.baseline
    best = advice.best_other if advice else best_first(run.result.rows)[0]
    if best is None:
        return Term.of("Nothing could be compared, since no other backbone could be measured.")
    name = f"{best.recipe.name} · {best.backbone.name}"
    if not (baseline and best.gain):
        return Term.of("{name} came first, with Rank-1 {new}.", name=name, new=_percent(best.report.rank1))
    if best.beats_live is None:  # an earlier release, which had another rule
        return None
    return _against_live(name, best.report.rank1, best.gain, baseline, has_won=best.beats_live)


def _of_retrain(result: Result, *, is_forced: bool) -> Term | None:
    winner = next((one for one in result.standings if one.name == result.winner), None)
    rival = next((one for one in result.standings if one is not winner), None)
    if not (winner and rival):
        return None
    if result.baseline and result.switch_gain and result.backbone:
        name = f"{winner.name} · {result.backbone.name}"
        return _against_live(name, winner.rank1, result.switch_gain, result.baseline, has_won=not result.switch_lost)
    gain = winner.gain.value - rival.gain.value
    if is_forced:
        figures = _figures(winner.name, rival.name, gain, winner.rank1, rival.rank1)
        return Term.of(
            "{name} was chosen by an admin, at {gain} in reciprocal rank from {other} (Rank-1 {new} against {old}).",
            **figures,
        )
    if gain > 0:
        return _sentence(_figures(winner.name, rival.name, gain, winner.rank1, rival.rank1), has_won=True)
    return _sentence(_figures(rival.name, winner.name, abs(gain), rival.rank1, winner.rank1), has_won=False)


def _against_live(name: str, rank1: Estimate | None, gain: Estimate, live: Baseline, *, has_won: bool) -> Term:
    other = Term.of("model {model}", model=live.model_id)
    return _sentence(_figures(name, other, gain.value, rank1, live.rank1), has_won=has_won)


def _sentence(figures: dict[str, str], *, has_won: bool) -> Term:
    if has_won:
        return Term.of("{name} won, by {gain} in reciprocal rank over {other} (Rank-1 {new} against {old}).", **figures)
    return Term.of(
        "Nothing clearly beat {other}: the nearest was {name}, at {gain} in reciprocal rank "
        "(Rank-1 {new} against {old}).",
        **figures,
    )


def _figures(name: str, other: str, gain: float, new: Estimate | None, old: Estimate | None) -> dict[str, str]:
    return {"name": name, "other": other, "gain": f"{gain:+.3f}", "new": _percent(new), "old": _percent(old)}


def _of_tuning(tuned: Tuned) -> Term:
    if not tuned.best_epoch:
        return Term.of(
            "Training on {photos} photos of {cats} cats will take up to about {minutes} min on this computer.",
            photos=tuned.photos,
            cats=tuned.cats,
            minutes=max(1, round(tuned.estimated_seconds / 60)),
        )
    frozen, best = tuned.precisions[0], tuned.precisions[tuned.best_epoch]
    figures = {"epoch": tuned.best_epoch, "new": f"{best:.1%}", "old": f"{frozen:.1%}", "cats": tuned.validation_cats}
    if best > frozen:
        return Term.of("Epoch {epoch} won, with mAP {new} against {old} before, on {cats} validation cats.", **figures)
    return Term.of(
        "Training gained nothing: the best epoch, {epoch}, had mAP {new} against {old} before, "
        "on {cats} validation cats.",
        **figures,
    )


def _percent(figure: Estimate | None) -> str:
    return f"{figure.value:.1%}" if figure else NOT_MEASURED
