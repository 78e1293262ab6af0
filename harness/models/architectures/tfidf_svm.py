"""`tfidf-svm`: a linear SVM per charge."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix, hstack
from scipy.special import expit
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from harness.cases import Case
from harness.datasets.text import CHINESE
from harness.models.base import Arrays, Choice, Item, Model, Task
from harness.models.inputs.passages import (
    as_one_sentence,
    clause_subjects,
    clauses_of,
    learns_by_sentence,
    sentence_labels,
    sentences_of,
)

HASHED = 2**22
MOST_FEATURES = 200_000
PENALTIES = (1.0, 0.3, 3.0)
# On a margin's sigmoid, where 0.5 is the SVM's own boundary.
THRESHOLDS = (0.5, 0.475, 0.45, 0.425, 0.4, 0.375, 0.35, 0.55)


@dataclass(frozen=True)
class TrainingSet:
    features: csr_matrix
    targets: np.ndarray
    weights: np.ndarray


class TfidfSvm(Model):
    """TF-IDF features and a linear SVM per charge.

    Where sentences are labelled it learns from those, and a case gets their union.
    """

    def __init__(self, task: Task, device: str | None = None, folder: Path | None = None) -> None:
        super().__init__(task)
        self._weights: Arrays = {}

    def fit(self, items: list[Item], dev_score: Callable[[], float], checkpoint: Path) -> None:
        training_set = self._training_set(items)
        tried = []
        for penalty in PENALTIES:
            self._solve(training_set, penalty)
            tried.append((dev_score(), self._weights))
        self._weights = max(tried, key=lambda trial: trial[0])[1]

    def _training_set(self, items: list[Item]) -> TrainingSet:
        """Choose the features. An extra case with no sentence labels is one long sentence."""
        by_sentence = self.reads_sentences(items)
        items = [as_one_sentence(item) if by_sentence else item for item in items]
        chinese = sum(bool(CHINESE.search(item.case.facts)) for item in items) > len(items) / 2
        self._weights = {"by_sentence": np.array([by_sentence]), "chinese": np.array([chinese])}
        counts, _ = self._counts(items)
        frequency = np.bincount(counts.indices, minlength=counts.shape[1])
        common = np.argsort(-frequency, kind="stable")[:MOST_FEATURES]
        columns = np.sort(common[frequency[common] >= min(2, frequency.max())])
        idf = np.log((1 + counts.shape[0]) / (1 + frequency[columns])) + 1
        self._weights |= {"columns": columns, "idf": idf.astype(np.float32)}
        labels = [sentence_labels(item) if by_sentence else [item.charges] for item in items]
        weights = np.repeat(list(map(self.weight_of, items)), list(map(len, labels)))
        return TrainingSet(self._tfidf(counts), self.targets(list(chain(*labels))), weights)

    def _solve(self, training: TrainingSet, penalty: float) -> None:
        planes = [self._plane(training, column, penalty) for column in training.targets.T]
        self._weights = self._weights | {"planes": np.stack(planes, 1, dtype=np.float32)}

    def outputs(self, items: list[Item]) -> list[Arrays]:
        counts, starts = self._counts(items)
        planes = self._weights["planes"]  # (features + 1, charges)
        margins = self._tfidf(counts) @ planes[:-1] + planes[-1]
        return [{"charges": row} for row in expit(np.maximum.reduceat(margins, starts))]

    def weights(self) -> Arrays:
        return self._weights

    def load_weights(self, weights: Arrays) -> None:
        self._weights = weights

    def choices(self) -> list[Choice]:
        return [{"threshold": value} for value in THRESHOLDS] if self.task.multi_label else [{}]

    def departures(self) -> list[str]:
        return [
            "Features are character n-grams for Chinese, and words otherwise. A defendant's own "
            "clauses are a second set of features."
        ]

    def reads_sentences(self, items: list[Item]) -> bool:
        return learns_by_sentence(items, self.task.multi_label)

    def analysis(self, chinese: bool) -> dict[str, Any]:
        return {"analyzer": "char", "ngram_range": (1, 3)} if chinese else {"ngram_range": (1, 2)}

    def shown(self, text: str, item: Item) -> str:
        return text

    def _plane(self, training: TrainingSet, targets: np.ndarray, penalty: float) -> np.ndarray:
        if targets.min() == targets.max():  # a charge that training never, or always, shows
            return np.append(np.zeros(training.features.shape[1]), 10 * targets[0] - 5)
        svm = LinearSVC(C=penalty, class_weight="balanced", random_state=self.recipe.seed, tol=1e-2)
        svm.fit(training.features, targets, training.weights)
        return np.append(svm.coef_[0], svm.intercept_)

    def _counts(self, items: list[Item]) -> tuple[csr_matrix, np.ndarray]:
        """Hashed counts of each passage and of its defendant's own clauses, and where each
        item's passages start."""
        analysis = self.analysis(self._weights["chinese"][0])
        hasher = HashingVectorizer(n_features=HASHED, alternate_sign=False, norm=None, **analysis)
        whole: list[str] = []
        own, starts = [], []
        for item in items:
            starts.append(len(whole))
            facts = item.case.facts
            bounds = (
                sentences_of(item.case) if self._weights["by_sentence"][0] else [(0, len(facts))]
            )
            whole += [self.shown(facts[start:end], item) for start, end in bounds]
            own += [self.shown(_own_clauses(facts[start:end], item), item) for start, end in bounds]
        return hstack([hasher.transform(whole), hasher.transform(own)], "csr"), np.array(starts)

    def _tfidf(self, counts: csr_matrix) -> csr_matrix:
        columns = self._weights["columns"]
        values = counts[:, columns]
        values.data = (1 + np.log(values.data)) * self._weights["idf"][values.indices]
        middle = np.searchsorted(columns, HASHED)
        blocks = (values[:, :middle], values[:, middle:])
        return hstack([normalize(block) for block in blocks if block.shape[1]], "csr")


def _own_clauses(text: str, item: Item) -> str:
    subjects = clause_subjects(Case("", text, item.case.defendants))
    pairs = zip(clauses_of(text), subjects, strict=True)
    return "".join(text[start:end] for (start, end), names in pairs if item.defendant in names)


ARCHITECTURE = TfidfSvm
