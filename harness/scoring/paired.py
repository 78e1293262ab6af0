"""Whether two predictors really differ on the same cases."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from harness.scoring.counts import METRICS, SEED, Counts, Values, batch_sizes
from harness.scoring.metrics import by_metric, charge_scores, intervals
from harness.scoring.verdicts import CaseVerdict

PERMUTATIONS = 2000
ROUNDING_ERROR = 1e-9


@dataclass(frozen=True)
class Difference:
    """One metric for runs A and B, in percent."""

    a: float
    b: float
    difference: float
    """B minus A."""
    interval: tuple[float, float]
    """95%, from resampling the same cases for both runs."""
    p_value: float
    """Two-sided, from swapping the runs' answers case by case."""


@dataclass(frozen=True)
class ChargeChange:
    charge: str
    support: int
    f1_a: float
    f1_b: float


@dataclass(frozen=True)
class Comparison:
    """How run B does against run A."""

    cases: int
    metrics: dict[str, Difference]
    won: tuple[str, ...]
    """Ids of the cases that B has wholly right and A has not."""
    lost: tuple[str, ...]
    charges: tuple[ChargeChange, ...]
    """The charges whose F1 moved, the largest move first."""


def compare_verdicts(a: Sequence[CaseVerdict], b: Sequence[CaseVerdict]) -> Comparison:
    """Compare two runs' verdicts on the same cases, in the same order."""
    counts_a, counts_b = Counts(a), Counts(b)
    point_a, point_b = counts_a.point(), counts_b.point()
    value_a, value_b, change = map(by_metric, (point_a, point_b, point_b - point_a))
    interval = intervals(point_b - point_a, counts_b.resampled() - counts_a.resampled(), least=-100)
    p_value = by_metric(_p_values(Counts([*a, *b]), point_b - point_a))
    before, after = charge_scores(counts_a), charge_scores(counts_b)
    moved = [
        ChargeChange(charge, scores.support, scores.f1, after[charge].f1)
        for charge, scores in before.items()
        if scores.f1 != after[charge].f1
    ]
    return Comparison(
        cases=len(a),
        metrics={
            name: Difference(
                value_a[name], value_b[name], change[name], interval[name], p_value[name]
            )
            for name in METRICS
        },
        won=_only_right(b, a),
        lost=_only_right(a, b),
        charges=tuple(sorted(moved, key=lambda one: -abs(one.f1_b - one.f1_a))),
    )


def _p_values(both: Counts, observed: Values) -> Values:
    """A permutation test. Unlike a bootstrap's, its p-value holds when few cases differ."""
    generator = np.random.default_rng(SEED)
    as_large = np.zeros(len(METRICS))
    for size in batch_sizes(both.cases, PERMUTATIONS):
        swapped = generator.integers(2, size=(both.cases // 2, size), dtype=np.int32)
        one_side = np.vstack([swapped, 1 - swapped])  # of each case, A's answer or B's
        differences = both.metrics(one_side) - both.metrics(1 - one_side)
        as_large += (abs(differences) >= abs(observed)[:, None] - ROUNDING_ERROR).sum(1)
    return (as_large + 1) / (PERMUTATIONS + 1)


def _only_right(these: Sequence[CaseVerdict], others: Sequence[CaseVerdict]) -> tuple[str, ...]:
    pairs = zip(these, others, strict=True)
    ids = [one.example.case.id for one, other in pairs if one.is_right and not other.is_right]
    return tuple(sorted(ids, key=lambda case_id: (len(case_id), case_id)))
