"""A run's scores, as `metrics.json` holds them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from harness.cases import Example, Prediction
from harness.scoring.counts import METRICS, Counts, Values
from harness.scoring.verdicts import CaseVerdict, DefendantVerdict, judge_all, subsets

NO_CHARGE = ""
DECIMALS = 6  # more would only record one machine's rounding errors


@dataclass(frozen=True)
class Scores:
    """One subset's scores. Metrics are percentages, keyed by the names in `METRICS`."""

    cases: int
    defendants: int
    values: dict[str, float]
    intervals: dict[str, tuple[float, float]]
    unanswered: int
    """Defendants with no usable answer, whether cut off or not."""
    kinds: dict[str, int]
    """Defendants by kind of verdict: right, wrong_charge, off_list and so on."""
    outcomes: dict[str, int]
    """Cases by how they ended: answered, refused, cut_off and so on."""


@dataclass(frozen=True)
class ChargeScores:
    support: int
    """Defendants who have the charge in the gold labels."""
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Metrics:
    subsets: dict[str, Scores]
    charges: dict[str, ChargeScores]
    """Over all cases, most frequent first."""
    confusion: dict[str, dict[str, int]]
    """Defendants by gold charge, then by the charge given in its place, or `NO_CHARGE`."""


def point_scores(
    examples: Iterable[Example], predictions: Iterable[Prediction]
) -> dict[str, float]:
    """Each metric as a percentage, over all labelled examples and without intervals."""
    return by_metric(Counts(judge_all(examples, predictions)).point())


def score(examples: Iterable[Example], predictions: Iterable[Prediction]) -> Metrics | None:
    """Score the labelled examples, each of which needs a prediction. None if there are none."""
    verdicts = judge_all(examples, predictions)
    if not verdicts:
        return None
    return Metrics(
        {name: subset_scores(cases) for name, cases in subsets(verdicts).items()},
        charge_scores(Counts(verdicts)),
        _confusion(verdicts),
    )


def by_metric(values: Values) -> dict[str, float]:
    return dict(zip(METRICS, values.round(DECIMALS).tolist(), strict=True))


def intervals(point: Values, resampled: Values, least: float = 0) -> dict[str, tuple[float, float]]:
    """The middle 95% of each metric's resampled values, between `least` and 100.

    Resamples lose rare charges, which moves their macro scores off the run's own. So a macro
    interval also covers the same range with its median moved back to the score.
    """
    lows, medians, highs = np.percentile(resampled, [2.5, 50, 97.5], axis=1)
    moves = np.where([metric.startswith("macro") for metric in METRICS], point - medians, 0)
    low = by_metric((lows + moves.clip(max=0)).clip(min=least))
    high = by_metric((highs + moves.clip(min=0)).clip(max=100))
    return {metric: (low[metric], high[metric]) for metric in METRICS}


def charge_scores(counts: Counts) -> dict[str, ChargeScores]:
    table = np.hstack(counts.by_charge(counts.once)).round(DECIMALS).tolist()
    scores = [ChargeScores(int(support), *rest) for support, *rest in table]
    named = zip(counts.charges, scores, strict=True)
    return dict(sorted(named, key=lambda pair: -pair[1].support))


def subset_scores(verdicts: Sequence[CaseVerdict]) -> Scores:
    counts = Counts(verdicts)
    kinds = Counter[str](one.kind for case in verdicts for one in case.defendants)
    return Scores(
        cases=len(verdicts),
        defendants=kinds.total(),
        values=by_metric(counts.point()),
        intervals={
            metric: _widened(interval, len(verdicts))
            for metric, interval in intervals(counts.point(), counts.resampled()).items()
        },
        unanswered=kinds["unanswered"] + kinds["cut_off"],
        kinds=dict(sorted(kinds.items())),
        outcomes=dict(sorted(Counter[str](case.outcome for case in verdicts).items())),
    )


def _widened(interval: tuple[float, float], cases: int) -> tuple[float, float]:
    """At 0 or 100 every resample agrees, so the exact binomial bound gives the width."""
    width = round(100 * (1 - 0.025 ** (1 / cases)), DECIMALS)
    return {(0.0, 0.0): (0.0, width), (100.0, 100.0): (100 - width, 100.0)}.get(interval, interval)


def confused_pairs(one: DefendantVerdict) -> list[tuple[str, str]]:
    """Each gold charge and the one given for it. Each one missed is paired with each one added."""
    missed = [charge for charge in one.gold if charge not in one.predicted]
    added = [charge for charge in one.predicted if charge not in one.gold]
    pairs = [(charge, charge) for charge in one.gold if charge in one.predicted]
    if missed or added:
        pairs += product(missed or [NO_CHARGE], added or [NO_CHARGE])
    return pairs


def _confusion(verdicts: Sequence[CaseVerdict]) -> dict[str, dict[str, int]]:
    people = (one for case in verdicts for one in case.defendants)
    pairs = Counter(pair for one in people for pair in confused_pairs(one))
    confusion: dict[str, dict[str, int]] = {}
    for (gold, given), count in sorted(pairs.items()):
        confusion.setdefault(gold, {})[given] = count
    return confusion
