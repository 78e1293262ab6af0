"""Per-case counts, taken once, and the metrics under any weighting of the cases.

A resample is a weighting: how often each case was drawn. The score itself weighs each case once.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from harness.scoring.verdicts import CaseVerdict

METRICS = ("acc", "macro_p", "macro_r", "macro_f1", "case_acc", "ceiling")
RESAMPLES = 1000
SEED = 0
WEIGHTS_AT_ONCE = 2_000_000  # bounds memory, however many cases there are

Weights = NDArray[np.int32]  # (cases, weightings)
Values = NDArray[np.float64]


class Counts:
    """Each count is kept as the positions of the cases that add to it, one entry per unit."""

    def __init__(self, verdicts: Sequence[CaseVerdict]) -> None:
        people = [(at, one) for at, case in enumerate(verdicts) for one in case.defendants]
        self.cases = len(verdicts)
        self.charges = sorted({charge for _, one in people for charge in one.gold})
        gold, predicted, hits = ({name: list[int]() for name in self.charges} for _ in range(3))
        for at, defendant in people:
            for charge in defendant.gold:
                gold[charge].append(at)
            for charge in defendant.predicted:
                if charge in predicted:
                    predicted[charge].append(at)
                if charge in defendant.gold:
                    hits[charge].append(at)
        self._gold = _arrays(*gold.values())
        self._predicted = _arrays(*predicted.values())
        self._hits = _arrays(*hits.values())
        self._overall = _arrays(
            [at for at, _ in people],
            [at for at, defendant in people if defendant.kind == "right"],
            [at for at, case in enumerate(verdicts) if case.is_right],
            [at for at, case in enumerate(verdicts) if case.charges_found],
        )
        self.once: Weights = np.ones((self.cases, 1), np.int32)

    def by_charge(self, weights: Weights) -> tuple[Values, Values, Values, Values]:
        """Support, precision, recall and F1, each shaped (charges, weightings)."""
        gold, predicted, hits = (
            _totals(counts, weights) for counts in (self._gold, self._predicted, self._hits)
        )
        f1 = _percent(2 * hits, gold + predicted)
        return gold, _percent(hits, predicted), _percent(hits, gold), f1

    def metrics(self, weights: Weights) -> Values:
        """Percentages shaped (METRICS, weightings)."""
        defendants, right, cases_right, cases_found = _totals(self._overall, weights)
        support, *by_charge = self.by_charge(weights)
        # A resample may miss a rare charge. Scoring that as 0 would pull every interval down.
        present = support > 0
        macros = [(each * present).sum(0) / present.sum(0).clip(1) for each in by_charge]
        by_case = [_percent(total, weights.sum(0)) for total in (cases_right, cases_found)]
        return np.stack([_percent(right, defendants), *macros, *by_case])

    def point(self) -> Values:
        return self.metrics(self.once)[:, 0]

    def resampled(self) -> Values:
        """Shaped (METRICS, RESAMPLES). Runs on the same cases get the same resamples."""
        return np.hstack([self.metrics(weights) for weights in _resamples(self.cases)])


def batch_sizes(cases: int, weightings: int) -> list[int]:
    """How to part so many weightings into batches that fit in memory."""
    step = max(1, WEIGHTS_AT_ONCE // cases)
    return [min(step, weightings - done) for done in range(0, weightings, step)]


def _resamples(cases: int) -> Iterator[Weights]:
    generator = np.random.default_rng(SEED)
    for size in batch_sizes(cases, RESAMPLES):
        draws = generator.integers(cases, size=(size, cases))
        drawn = np.array([np.bincount(draw, minlength=cases) for draw in draws], np.int32)
        yield np.ascontiguousarray(drawn.T)


def _arrays(*positions: list[int]) -> list[NDArray[np.intp]]:
    return [np.array(each, np.intp) for each in positions]


def _totals(counts: Sequence[NDArray[np.intp]], weights: Weights) -> Values:
    totals = np.empty((len(counts), weights.shape[1]))
    for row, positions in enumerate(counts):
        totals[row] = weights.take(positions, axis=0).sum(0, dtype=np.int32)
    return totals


def _percent(part: Values, whole: Values) -> Values:
    return 100 * part / whole.clip(1)  # 0/0 is 0
