"""What a run leaves behind. Shares run from 0 to 1; None means that there was nothing to measure."""

from dataclasses import dataclass, field

from reid_core.errors import NabiError
from reid_core.matching.metrics import Estimate
from reid_core.matching.verdict import Mode, Verdict
from reid_core.networks.backbones import Backbone
from reid_core.terms import Sentence
from trainer.recipe import Recipe

QUOTED_FALSE_ACCEPT_RATES = (0.001, 0.01)
RANKING_FIGURES = ("rank1", "rank5", "mean_average_precision", "closed_set_rank1", "dark_rank1", "bright_rank1")


@dataclass(frozen=True)
class VerdictRates:
    rank1: Estimate | None
    right_match: Estimate | None
    known_called_unknown: Estimate | None
    strangers_not_matched: Estimate | None
    strangers_called_unknown: Estimate | None


@dataclass(frozen=True)
class Histogram:
    edges: list[float]
    known: list[int]
    strangers: list[int]
    threshold: float | None


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    cat: int
    sighting: int


@dataclass(frozen=True)
class Answer:
    """The cat that a volunteer would be offered first."""

    cat: int
    cosine: float
    probability: float | None
    verdict: Verdict


@dataclass(frozen=True)
class QueryScore:
    """One held-out photo, asked about twice. A cat with no other visit can be asked about only as a stranger."""

    sighting: int
    cat: int
    fold: int  # from 1
    rank: int | None  # of its own cat, by cosine
    average_precision: float | None
    known: Answer | None  # with its own visit left out
    stranger: Answer | None  # with its whole cat left out


@dataclass(frozen=True)
class Mistake:
    """A held-out photo, beside the photo most like it of the wrong cat that came first."""

    sighting: int
    cat: int
    answer: Answer
    closest_sighting: int
    as_stranger: bool  # its own cat was left out of the search


@dataclass(frozen=True)
class Confusion:
    """Two cats that were taken for each other, in either direction."""

    times: int
    queries: int  # of the two cats together
    worst: Mistake


@dataclass(frozen=True)
class ChanceBin:
    """The answers whose first cat was given a probability from `low` to `high`."""

    low: float
    high: float
    stated: float  # their mean probability
    right: Estimate  # how often that cat was the right one


@dataclass(frozen=True)
class Report:
    recipe: str
    cats: int
    sightings: int
    queries: int
    rank1: Estimate | None
    rank5: Estimate | None
    mean_average_precision: Estimate | None
    closed_set_rank1: Estimate | None
    dark_rank1: Estimate | None  # the darkest third of the photos
    bright_rank1: Estimate | None
    tar_at_far: dict[float, float]
    roc: list[tuple[float, float]]
    rank_curve: list[float]
    verdicts: dict[Mode, VerdictRates]
    scores: Histogram  # the best cosine, with the least that a match needs
    strengths: Histogram  # the first cat's probability, with the bar for `match`
    map_before: list[Point]
    map_after: list[Point]
    true_accepts: dict[float, Estimate | None]  # `tar_at_far`, with intervals
    confusions: list[Confusion]
    false_matches: list[Mistake]  # the most confident first
    reliability: list[ChanceBin]


@dataclass(frozen=True)
class Standing:
    """One recipe among those compared."""

    name: str
    recipe: dict[str, object]
    rank1: Estimate | None
    rank5: Estimate | None
    gain: Estimate  # in mean reciprocal rank among held-out cats, over whitening alone


@dataclass
class Curves:
    """The first fold's training: `loss` and `triplets` at each step, Rank-1 at each of `steps`."""

    loss: list[float] = field(default_factory=list)
    triplets: list[int] = field(default_factory=list)
    steps: list[int] = field(default_factory=list)
    train: list[float] = field(default_factory=list)
    held_out: list[float] = field(default_factory=list)
    recipe: str = ""  # the name of the one that was trained


@dataclass(frozen=True)
class StoredError(Sentence):
    """A NabiError, kept so that it can still be translated."""

    sentence: str
    values: dict[str, str]

    @classmethod
    def of(cls, error: NabiError) -> "StoredError":
        return cls(error.sentence, {name: str(value) for name, value in error.values.items()})

    def __str__(self) -> str:
        return self.sentence.format(**self.values)


@dataclass(frozen=True)
class Row:
    """One combination of an experiment. Gains are paired, in mean reciprocal rank among held-out cats."""

    number: int  # from 1
    recipe: Recipe
    backbone: Backbone  # pinned, with its licence
    seed: int
    seconds: float
    peak_megabytes: int
    photo_milliseconds: float | None  # the backbone's time a photo; None if only its stored features were at hand
    curves: Curves | None  # None for a head that is not trained
    report: Report
    steps: int | None = None  # where training stopped
    gain: Estimate | None = None  # over the live model's recipe and backbone
    backbone_gain: Estimate | None = None  # over the row with the same recipe on the live backbone
    reciprocal_rank: float = 0  # its own mean, which orders the rows where there is no gain
    beats_live: bool | None = None  # by the rule for switching; None if there was no live model to measure
    scores: str | None = None  # the SHA-256 that names the file of its per-query scores in runs/


@dataclass(frozen=True)
class Failure:
    """Why an experiment lacks a row or, with no recipe, all the rows of a backbone."""

    backbone: str
    recipe: str | None
    reason: StoredError


@dataclass(frozen=True)
class Baseline:
    """The live model's recipe and backbone, measured on a run's own split."""

    model_id: int
    backbone: Backbone
    recipe: str
    rank1: Estimate | None
    rank5: Estimate | None


@dataclass(frozen=True)
class Tuned:
    """A backbone's training. Until it has ended there are only its sizes and its estimate."""

    cats: int  # that it trains on
    photos: int
    validation_cats: int
    unseen_cats: int
    estimated_seconds: float
    precisions: list[float] = field(default_factory=list)  # the validation cats' mAP: frozen, and after each epoch
    best_epoch: int = 0


@dataclass
class Result:
    went_live: bool = False
    model_id: int | None = None
    winner: str | None = None
    reason: StoredError | None = None  # why it failed, or what it could not do
    standings: list[Standing] = field(default_factory=list)
    report: Report | None = None
    unnamed_visits: int = 0  # that the head was fitted on
    labels: str | None = None  # the SHA-256 that names a file in runs/
    held_out_cats: list[list[int]] = field(default_factory=list)  # fold by fold
    backbone: Backbone | None = None  # that a training run tried
    baseline: Baseline | None = None  # of an experiment, or of a run that tried another backbone
    switch_gain: Estimate | None = None  # of that other backbone's winner, over the baseline
    switch_lost: bool = False  # so the live model stayed
    rows: list[Row] = field(default_factory=list)  # the registry holds only `row_files`, and reads these from them
    row_files: list[str] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    tuned: Tuned | None = None
