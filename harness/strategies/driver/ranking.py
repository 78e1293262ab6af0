"""From each charge's likelihood to a verdict, less the model's bias for or against its name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

MARGINS = np.arange(0, 3.01, 0.125)


@dataclass(frozen=True)
class Ranked:
    charges: tuple[str, ...]
    scores: dict[str, float]
    confidence: float


@dataclass(frozen=True)
class Calibration:
    biases: Mapping[str, float] = field(default_factory=dict)
    """Each charge's mean log probability, over cases whose labels it never saw."""
    margin: float = 0.0
    """How far below the best a further charge may score, where there can be several."""
    used_labels: bool = False

    @classmethod
    def fit(
        cls, chances: Sequence[Mapping[str, float]], gold: Sequence[Sequence[str]]
    ) -> "Calibration":
        """`chances` are uncorrected scores. Any `gold` charges beside them set the margin."""
        logs = [{name: float(np.log(max(p, 1e-300))) for name, p in row.items()} for row in chances]
        unlabelled = cls({name: float(np.mean([row[name] for row in logs])) for name in logs[0]})
        if not any(gold):
            return unlabelled

        def f1(calibration: Calibration) -> float:
            given = [set(calibration.decide(row, multi_label=True).charges) for row in logs]
            right = sum(len(one.intersection(own)) for one, own in zip(given, gold, strict=True))
            return 2 * right / (sum(map(len, given)) + sum(map(len, gold)))

        tried = (replace(unlabelled, margin=float(m), used_labels=True) for m in MARGINS)
        return max(tried, key=f1)

    def decide(self, likelihoods: Mapping[str, float], multi_label: bool) -> Ranked:
        names = list(likelihoods)
        logits = np.array([likelihoods[name] - self.biases.get(name, 0) for name in names])
        scores = np.exp(logits - np.logaddexp.reduce(logits))
        order = np.argsort(-logits, kind="stable")
        chosen = order[:1]
        if multi_label:
            chosen = order[: max(1, np.count_nonzero(logits > logits.max() - self.margin))]
        return Ranked(
            tuple(names[row] for row in chosen),
            dict(zip(names, scores.tolist(), strict=True)),
            round(float(scores[chosen].sum()), 3),
        )
