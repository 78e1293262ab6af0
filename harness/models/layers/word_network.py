"""What the baselines that know nothing of defendants share: each reads one defendant's words."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from harness.cases import Dataset
from harness.models.base import Arrays, Item, Task, holding
from harness.models.inputs.items import items_of
from harness.models.inputs.masking import content_words, masked_sentences
from harness.models.inputs.passages import (
    as_one_sentence,
    clause_subjects,
    clauses_of,
    learns_by_sentence,
    sentence_labels,
)
from harness.models.layers.attention import WIDTH, BiGru, GlobalAttention, States
from harness.models.layers.embeddings import DROPOUT
from harness.models.layers.on_vectors import OnVectors, VectorsRecipe
from harness.models.network import Classifier
from harness.models.recipe import Values, is_large

WORDS_OF_A_TEXT = 100
"""How much of a definition is read."""
OFFSET_RATE = 10
"""A word's offset learns this much faster than the rest, as few steps meet the word."""

Passage = list[tuple[list[str], bool]]
"""What is classified at once: each clause's words, and whether it is about the defendant."""


class WordsRecipe(VectorsRecipe):
    by_sentence: bool = False
    """classify each sentence alone (default: if sentences are labelled, and charges several)"""

    @classmethod
    def defaults(cls, dataset: Dataset, asked: Values, device: str | None) -> Values:
        by_sentence = learns_by_sentence(items_of(dataset.splits["train"]), dataset.multi_label)
        large = {"epochs": 16, "batch_size": 16} if is_large(dataset) else {}
        return {**super().defaults(dataset, asked, device), **large, "by_sentence": by_sentence}


@dataclass(frozen=True)
class Words:
    rows: Tensor  # (words, width), passage after passage
    clause_lengths: list[list[int]]

    @property
    def lengths(self) -> list[int]:
        return list(map(sum, self.clause_lengths))

    def read(self, gru: BiGru) -> States:
        """(passages, words, width)"""
        return gru.over(self.rows, self.lengths)

    def read_clauses(self, gru: BiGru) -> States:
        """(clauses, words, width)"""
        return gru.over(self.rows, [length for own in self.clause_lengths for length in own])

    def by_passage(self, clauses: Tensor) -> States:
        """From (clauses, width) to (passages, clauses, width)."""
        return States.of(clauses, list(map(len, self.clause_lengths)))


class ClauseReader(nn.Module):
    """Attention pools each clause's word states, and a GRU reads the clauses."""

    def __init__(self) -> None:
        super().__init__()
        self.attention = GlobalAttention()
        self.gru = BiGru()

    def forward(self, words: Words, states: States) -> States:
        return self.gru(words.by_passage(self.attention(states)))


class WordNetwork(OnVectors, Classifier):
    recipe: WordsRecipe
    is_adapted = True
    reads_one_per_charge = True

    def __init__(self, task: Task, device: str | None = None, folder: Path | None = None) -> None:
        super().__init__(task, device)
        self.embedding = self.new_embedding(by_word=True)
        self.own_clause = nn.Parameter(0.1 * torch.randn(WIDTH))
        self.dropout = nn.Dropout(DROPOUT)

    @abstractmethod
    def scores(self, words: Words) -> Tensor:
        """(passages, charges), from 0 to 1."""

    @abstractmethod
    def losses(self, words: Words, items: list[Item]) -> Tensor:
        """(passages,)"""

    def peak_rate(self, parameter: str) -> float:
        rate = super().peak_rate(parameter)
        return OFFSET_RATE * rate if parameter == "embedding.offsets" else rate

    def begin(self, items: list[Item]) -> None:
        self.embedding.learn_from(self._vocabulary(items))
        labels = [charges for item in items for charges in self._labels(item)]
        self._positive_weights = self.class_weights(labels)
        self._usual_passages = len(labels) / len(items)

    def outputs(self, items: list[Item]) -> list[Arrays]:
        self.embedding.read_ahead(self._vocabulary(items))
        return super().outputs(items)

    def loss(self, items: list[Item]) -> Tensor:
        words, counts = self.words_of(items)
        return self.mean_of_passages(self.losses(words, items), counts, items)

    def forward(self, items: list[Item]) -> list[dict[str, Tensor]]:
        words, counts = self.words_of(items)
        return [{"charges": own.amax(0)} for own in self.scores(words).split(counts)]

    def mean_of_passages(self, losses: Tensor, counts: list[int], items: list[Item]) -> Tensor:
        sums = torch.stack([own.sum() for own in losses.split(counts)])
        return self.mean(sums / self._usual_passages, items)

    def passage_gold(self, items: list[Item]) -> Tensor:
        """(passages, charges)"""
        return self.tensor(self.targets([own for item in items for own in self._labels(item)]))

    def charge_losses(self, logits: Tensor, gold: Tensor) -> Tensor:
        if not self.task.multi_label:
            return F.cross_entropy(logits, gold, reduction="none")
        return F.binary_cross_entropy_with_logits(
            logits, gold, pos_weight=self._positive_weights, reduction="none"
        ).mean(1)

    def words_of(self, items: list[Item]) -> tuple[Words, list[int]]:
        """And how many passages each item has."""
        passages = self._passages(items)
        return self._embedded([one for own in passages for one in own]), list(map(len, passages))

    def words_of_texts(self, texts: Sequence[str]) -> Words:
        return self._embedded([[(content_words(text)[:WORDS_OF_A_TEXT], False)] for text in texts])

    def definitions(self) -> list[str]:
        return [f"{charge.name}: {charge.definition}" for charge in self.task.charges]

    def departures(self) -> list[str]:
        stated: dict[str, object] = {
            "Each sentence is classified alone, and a document gets the union, as Paul et al. ran "
            "it.": self.recipe.by_sentence,
            "Each defendant is one example, with their name and the clauses about them marked. "
            "No crime elements are given.": not self.recipe.by_sentence,
            f"Every recurrent layer is a GRU, and {WIDTH} wide. AdamW runs {self.recipe.epochs} "
            f"epochs in batches of {self.recipe.batch_size} cases.": True,
        }
        return [*self.embedding.departures(), *super().departures(), *holding(stated)]

    def _labels(self, item: Item) -> list[tuple[str, ...]]:
        return sentence_labels(as_one_sentence(item)) if self.recipe.by_sentence else [item.charges]

    def _passages(self, items: list[Item]) -> list[list[Passage]]:
        if self.recipe.by_sentence:
            cut = [as_one_sentence(item) if item.charges else item for item in items]
            documents = masked_sentences(cut, self.tagger)
            return [[[(content_words(text), True)] for text in own] for own in documents]
        documents = masked_sentences(items, self.tagger, lambda case: clauses_of(case.facts))
        passages = []
        for item, clauses in zip(items, documents, strict=True):
            are_own = [item.defendant in names for names in clause_subjects(item.case)]
            passages.append([list(zip(map(content_words, clauses), are_own, strict=True))])
        return passages

    def _vocabulary(self, items: list[Item]) -> list[str]:
        passages = (one for own in self._passages(items) for one in own)
        return [word for passage in passages for words, _ in passage for word in words]

    def _embedded(self, passages: list[Passage]) -> Words:
        clauses = [clause for passage in passages for clause in passage]
        rows = self.embedding([word for words, _ in clauses for word in words])
        are_own = self.tensor([is_own for words, is_own in clauses for _ in words])
        rows = torch.where(are_own[:, None], rows + self.own_clause, rows)
        return Words(rows, [[len(words) for words, _ in passage] for passage in passages])
