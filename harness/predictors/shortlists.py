"""`--candidates`: a shorter list of charges for each case, in the dataset's order."""

import heapq
from collections.abc import Sequence

from harness.cases import Case
from harness.predictors.protocol import Predictor
from harness.prompting.demonstrations import Demonstrations, Method


class ModelShortlist:
    """Each defendant's best charges by a model's scores."""

    def __init__(self, model: Predictor, count: int, charges: Sequence[str]) -> None:
        self.name = f"{model.label.model}:{count}"
        self.identity = dict(model.identity)
        self._model = model
        self._count = count
        self._charges = charges

    def __call__(self, cases: Sequence[Case]) -> list[tuple[str, ...]]:
        shortlists = []
        for answer in self._model.predict(cases):
            rows = answer.prediction.scores.values()
            best = {c for row in rows for c in heapq.nlargest(self._count, row, row.__getitem__)}
            shortlists.append(tuple(charge for charge in self._charges if charge in best))
        return shortlists


class NeighbourShortlist:
    """The charges of the most similar training cases."""

    def __init__(self, demonstrations: Demonstrations, count: int, charges: Sequence[str]) -> None:
        self.name = f"similar:{count}"
        self.identity = [demonstrations.retriever.identity, demonstrations.pool_hash]
        self._demonstrations = demonstrations
        self._method = Method("similar", count)
        self._charges = charges

    def __call__(self, cases: Sequence[Case]) -> list[tuple[str, ...]]:
        self._demonstrations.prepare(cases, [self._method])
        shortlists = []
        for case in cases:
            nearest = self._demonstrations.of(case, self._method)[: self._method.count]
            given = {c for example in nearest for own in example.charges.values() for c in own}
            shortlists.append(tuple(charge for charge in self._charges if charge in given))
        return shortlists
