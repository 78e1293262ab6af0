"""The linear parts, which are solved exactly and not by the training loop."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from harness.cases import Case, Charge
from harness.models.architectures.tfidf_svm import TfidfSvm
from harness.models.base import Item
from harness.models.inputs.masking import mask

PENALTY = 1.0
"""scikit-learn's C, for vectors of length 1."""


class BlindSvm(TfidfSvm):
    """The n-gram view: the SVM baseline, blind to names."""

    def learn(self, items: list[Item]) -> None:
        """Fit it with no search over the penalty."""
        self._solve(self._training_set(items), penalty=1.0)

    def analysis(self, chinese: bool) -> dict[str, Any]:
        return super().analysis(True) if chinese else {"analyzer": "char_wb", "ngram_range": (3, 5)}

    def shown(self, text: str, item: Item) -> str:
        return mask(text, item, own="●", other="○")


class DocumentSvm(BlindSvm):
    """The document view: words of the whole facts, where the n-gram view reads each sentence."""

    def reads_sentences(self, items: list[Item]) -> bool:
        return False

    def analysis(self, chinese: bool) -> dict[str, Any]:
        return TfidfSvm.analysis(self, chinese)


def rule_examples(charges: Sequence[Charge]) -> list[tuple[Case, str]]:
    """Each charge's name and each line of its legal rule, as a passage that indicates it."""
    return [
        (Case("", line, sentences=((0, len(line)),)), charge.name)
        for charge in charges
        for line in filter(str.strip, [charge.name, *charge.definition.splitlines()])
    ]


def passage_planes(vectors: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(charges, hidden + 1): a class-weighted logistic regression for each charge."""
    planes = np.zeros((targets.shape[1], vectors.shape[1] + 1), np.float32)
    regression = LogisticRegression(C=PENALTY / vectors.shape[1], class_weight="balanced")
    for charge in np.flatnonzero(np.ptp(targets, axis=0)):
        regression.fit(vectors, targets[:, charge], weights)
        planes[charge] = np.append(regression.coef_, regression.intercept_)
    return planes
