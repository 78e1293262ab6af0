"""Whether two predictors really differ on the same cases. Each has a run for one or more seeds."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import lcm
from statistics import fmean

import numpy as np

from harness.scoring.counts import METRICS, RESAMPLES, SEED, Counts, Values, batch_sizes
from harness.scoring.metrics import by_metric, charge_scores, intervals
from harness.scoring.verdicts import CaseVerdict

PERMUTATIONS = 2000
ROUNDING_ERROR = 1e-9

Runs = Sequence[Sequence[CaseVerdict]]
"""Each seed's verdicts, on the same cases in the same order."""


@dataclass(frozen=True)
class Difference:
    """One metric for A and B, in percent. With several seeds, a score is their mean."""

    a: float
    b: float
    difference: float
    """B minus A."""
    interval: tuple[float, float]
    """95%, from resampling the same cases for both."""
    p_value: float
    """Two-sided, from swapping A's and B's answers case by case."""
    sd_a: float | None
    """The standard deviation over seeds, where there are several."""
    sd_b: float | None


@dataclass(frozen=True)
class ChargeChange:
    charge: str
    support: int
    f1_a: float
    f1_b: float


@dataclass(frozen=True)
class Comparison:
    """How B does against A."""

    cases: int
    metrics: dict[str, Difference]
    won: tuple[str, ...]
    """Ids of the cases that B has wholly right, under most of its seeds, and A has not."""
    lost: tuple[str, ...]
    charges: tuple[ChargeChange, ...]
    """The charges whose F1 moved, the largest move first."""


class _Side:
    def __init__(self, runs: Runs) -> None:
        counts = list(map(Counts, runs))
        self.seeds = len(runs)
        self._points = np.array([one.point() for one in counts])  # (seeds, METRICS)
        self.mean: Values = self._points.mean(0)
        self.resampled: Values = np.mean([one.resampled() for one in counts], axis=0)
        self.charges = list(map(charge_scores, counts))
        right = Counter(case.example.case.id for run in runs for case in run if case.is_right)
        self.right = {case_id for case_id, times in right.items() if 2 * times > len(runs)}
        self.sd = by_metric(self._points.std(0, ddof=1)) if len(runs) > 1 else {}

    @property
    def seed_variance(self) -> Values:
        """Of the mean of these few seeds, or 0 for a single one."""
        if self.seeds == 1:
            return np.zeros(len(METRICS))
        return self._points.var(0, ddof=1) / self.seeds

    def f1(self, charge: str) -> float:
        return fmean(scores[charge].f1 for scores in self.charges)


def compare_groups(runs_a: Runs, runs_b: Runs) -> Comparison:
    """The interval and the p-value cover the choice of cases, and of any several seeds."""
    a, b = _Side(runs_a), _Side(runs_b)
    observed = b.mean - a.mean
    interval = intervals(
        observed, b.resampled - a.resampled + _seed_luck(a, b, RESAMPLES), least=-100
    )
    by_chance = _swapped(runs_a, runs_b) + _seed_luck(a, b, PERMUTATIONS)
    as_large = (abs(by_chance) >= abs(observed)[:, None] - ROUNDING_ERROR).sum(1)
    p_value = by_metric((as_large + 1) / (PERMUTATIONS + 1))
    value_a, value_b, change = map(by_metric, (a.mean, b.mean, observed))
    moved = [
        ChargeChange(charge, scores.support, a.f1(charge), b.f1(charge))
        for charge, scores in a.charges[0].items()
        if a.f1(charge) != b.f1(charge)
    ]
    return Comparison(
        cases=len(runs_a[0]),
        metrics={
            name: Difference(
                value_a[name],
                value_b[name],
                change[name],
                interval[name],
                p_value[name],
                a.sd.get(name),
                b.sd.get(name),
            )
            for name in METRICS
        },
        won=_in_order(b.right - a.right),
        lost=_in_order(a.right - b.right),
        charges=tuple(sorted(moved, key=lambda one: -abs(one.f1_b - one.f1_a))),
    )


def _seed_luck(a: _Side, b: _Side, draws: int) -> Values:
    """How far other seeds might move the difference: Student's t, as in Welch's test."""
    variance = a.seed_variance + b.seed_variance
    doubt = sum(side.seed_variance**2 / (side.seeds - 1) for side in (a, b) if side.seeds > 1)
    freedom = np.divide(variance**2, doubt, out=np.ones(len(METRICS)), where=variance > 0)
    t = np.random.default_rng(SEED + 1).standard_t(freedom, (draws, len(METRICS)))
    return (t * np.sqrt(variance)).T


def _swapped(a: Runs, b: Runs) -> Values:
    """A permutation test's differences. Unlike a bootstrap, it holds when few cases differ.

    Every pair of runs swaps the same cases, and each of a side's runs is in equally many pairs.
    """
    pairs = [Counts([*a[n % len(a)], *b[n % len(b)]]) for n in range(lcm(len(a), len(b)))]
    generator, cases, batches = np.random.default_rng(SEED), len(a[0]), []
    for size in batch_sizes(2 * cases, PERMUTATIONS):
        swapped = generator.integers(2, size=(cases, size), dtype=np.int32)
        one_side = np.vstack([swapped, 1 - swapped])  # of each case, A's answer or B's
        other_side = 1 - one_side
        differences = [both.metrics(one_side) - both.metrics(other_side) for both in pairs]
        batches.append(np.mean(differences, axis=0))
    return np.hstack(batches)


def _in_order(ids: set[str]) -> tuple[str, ...]:
    return tuple(sorted(ids, key=lambda case_id: (len(case_id), case_id)))
