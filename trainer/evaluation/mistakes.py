"""Where held-out answers went wrong, and whether their probabilities held."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from reid_core.matching.judge import USUAL_NEW_RATE
from reid_core.matching.metrics import estimate, rounded
from reid_core.matching.verdict import Verdict
from trainer.evaluation.results import Answer, ChanceBin, Confusion, Mistake, QueryScore
from trainer.study import RecipeResult, Study

MOST_KEPT = 8  # confusions, false matches of known cats, and false matches of strangers
CHANCE_EDGES = np.linspace(0, 1, 11).round(1).tolist()


@dataclass(frozen=True)
class _WrongAnswer:
    query: QueryScore
    answer: Answer
    as_stranger: bool

    @property
    def cats(self) -> frozenset[int]:
        return frozenset((self.query.cat, self.answer.cat))

    @property
    def confidence(self) -> tuple[bool, float, float]:
        return self.answer.verdict == Verdict.MATCH, self.answer.probability or 0, self.answer.cosine


class Mistakes:
    def __init__(self, study: Study, outcome: RecipeResult, scores: list[QueryScore]) -> None:
        self._data = study.data
        self._heads = outcome.heads
        self._asked = Counter(query.cat for query in scores if query.known)
        self._wrong_cats = _by_pair_of_cats(
            [
                _WrongAnswer(query, query.known, as_stranger=False)
                for query in scores
                if query.known and query.known.cat != query.cat
            ]
        )
        self._strangers = _by_pair_of_cats(
            [_WrongAnswer(query, query.stranger, as_stranger=True) for query in scores if query.stranger]
        )

    def confusions(self) -> list[Confusion]:
        """The pairs of cats that were most often taken for each other, though the right cat was in the gallery."""
        most_often = sorted(self._wrong_cats, key=len, reverse=True)[:MOST_KEPT]
        return [
            Confusion(len(answers), sum(self._asked[cat] for cat in answers[0].cats), self._mistake(answers[0]))
            for answers in most_often
        ]

    def false_matches(self) -> list[Mistake]:
        """One for each pair of cats, so that one cat which was entered twice does not fill the list."""
        worst = [answers[0] for answers in self._wrong_cats[:MOST_KEPT] + self._strangers[:MOST_KEPT]]
        return [self._mistake(wrong) for wrong in _most_confident_first(worst)]

    def _mistake(self, wrong: _WrongAnswer) -> Mistake:
        data, query = self._data, wrong.query
        head = self._heads[query.fold - 1]
        theirs = np.flatnonzero(data.who.searched_cats == wrong.answer.cat)
        cosines = head(data.features[theirs]) @ head(data.features[data.ids == query.sighting])[0]
        closest = int(data.ids[theirs[cosines.argmax()]])
        return Mistake(query.sighting, query.cat, wrong.answer, closest, wrong.as_stranger)


def _most_confident_first(answers: list[_WrongAnswer]) -> list[_WrongAnswer]:
    return sorted(answers, key=lambda wrong: wrong.confidence, reverse=True)


def _by_pair_of_cats(answers: list[_WrongAnswer]) -> list[list[_WrongAnswer]]:
    """The most confident comes first, both among the pairs and within each."""
    groups = defaultdict(list)
    for wrong in _most_confident_first(answers):
        groups[wrong.cats].append(wrong)
    return list(groups.values())


def reliability(scores: list[QueryScore]) -> list[ChanceBin]:
    """The first cat's probability against how often it was right, in tenths. Empty where no judge gives one.

    Half of the questions are about strangers, so they are weighed down to the share that the probabilities assume.
    """
    known = [(query.cat, query.known) for query in scores if query.known]
    strangers = [(query.cat, query.stranger) for query in scores if query.stranger]
    answers = [
        (answer.probability, answer.cat == cat, cat, share / len(asked))
        for asked, share in ((known, 1 - USUAL_NEW_RATE), (strangers, USUAL_NEW_RATE))
        for cat, answer in asked
        if answer.probability is not None
    ]
    stated, right, cats, weights = np.array(answers).reshape(-1, 4).T
    places = np.digitize(stated, CHANCE_EDGES[1:-1])
    bins = []
    for place, (low, high) in enumerate(pairwise(CHANCE_EDGES)):
        inside = places == place
        if how_often := estimate(right[inside], cats[inside], weights[inside]):
            bins.append(ChanceBin(low, high, rounded(np.average(stated[inside], weights=weights[inside])), how_often))
    return bins
