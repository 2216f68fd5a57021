"""The judge of a model that no run has adjusted yet. It is fitted on a sample of the named photos, as they come.

The same sample always gives the same judge, so the page, the command and a restored copy all agree.
"""

import numpy as np

from gallery.recognition.features import Features, Label, visit_numbers
from gallery.recognition.learnt import learnt_cats
from gallery.recognition.models import Model
from gallery.store.files import sha256
from gallery.store.kept import Kept
from reid_core.matching.judge import Judge
from reid_core.matching.row_groups import places_within
from reid_core.matching.starter import JUDGE, edition_of
from reid_core.matching.trials import Identities, run_trials

FEWEST_CATS = 2  # so that each can be a stranger to another
MOST_CATS = 200  # in the sample
PHOTOS_A_CAT = 12
ASKED_CATS = 40
ASKED_VISITS = 3  # of each
ASKED_PHOTOS = 3  # of each of those


def sample_of(ids: np.ndarray, cats: np.ndarray) -> np.ndarray:
    """Rows of named sightings. A large gallery's sample hardly changes as it grows."""
    chosen = _shuffled(np.unique(cats[cats > 0]))[:MOST_CATS]
    rows = np.flatnonzero(np.isin(cats, chosen))
    rows = rows[np.lexsort((_chance(ids[rows]), cats[rows]))]
    rows = rows[places_within(np.unique(cats[rows], return_counts=True)[1]) < PHOTOS_A_CAT]
    return rows[np.lexsort((ids[rows], cats[rows]))]


class FirstJudge:
    def __init__(self, features: Features) -> None:
        self.features = features
        self.kept = Kept(features.record.folder, "judge")
        self._last: tuple[str, Judge] | None = None

    def of(self, model: Model, ids: np.ndarray, vectors: np.ndarray, references: np.ndarray) -> Judge | None:
        """`ids` and `vectors` are those of `sample_of`."""
        start = model.calibration.judge
        learnt = learnt_cats(self.features.record, model.backbone) if start else set()
        labels = [one for one in self.features.labels(model.backbone, ids.tolist()) if one.cat not in learnt]
        if start is None or len({label.cat for label in labels}) < FEWEST_CATS:
            return start
        key = sha256(repr((model.backbone.fingerprint, model.head, edition_of(model.starter), labels)).encode())
        if self._last is None or self._last[0] != key:
            if kept := self.kept.load(key):
                judge = JUDGE.validate_json(str(kept["judge"]))
            else:
                own = vectors[np.isin(ids, [label.id for label in labels])]
                judge = fitted(start, _identities(labels), own, references, head_has_seen_them=model.head is not None)
                self.kept.save(key, judge=np.array(JUDGE.dump_json(judge).decode()))
            self._last = key, judge
        return self._last[1]


def fitted(
    start: Judge, who: Identities, vectors: np.ndarray, references: np.ndarray, *, head_has_seen_them: bool
) -> Judge:
    """A head makes the photos that it was fitted on too alike, so under such a head only strangers count."""
    from reid_core.matching.calibration import adjusted  # its optimiser takes a while to import

    asked = [
        np.flatnonzero(who.visits == visit)[:ASKED_PHOTOS].tolist()
        for cat in _shuffled(np.unique(who.cats))[:ASKED_CATS]
        for visit in np.unique(who.visits[who.cats == cat])[:ASKED_VISITS]
    ]
    trials = run_trials(vectors, who, asked, references)
    return adjusted(start, [trial for trial in trials if not (trial.known and head_has_seen_them)])


def _identities(labels: list[Label]) -> Identities:
    return Identities(
        cats=np.array([label.cat for label in labels]),
        visits=visit_numbers(labels),
        colonies=np.array([label.colony for label in labels]),
        gone=np.zeros(len(labels), bool),
        cat_found=np.array([label.cat_found for label in labels], bool),
    )


def _chance(ids: np.ndarray) -> np.ndarray:
    """A number for each id that looks random, and never changes: the golden ratio's multiples spread evenly."""
    return ids * (5**0.5 - 1) / 2 % 1


def _shuffled(ids: np.ndarray) -> np.ndarray:
    return ids[np.argsort(_chance(ids))]
