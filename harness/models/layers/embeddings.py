"""Vectors for units, which are words or whole sentences."""

import zlib
from collections import Counter

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from harness.models.layers.attention import WIDTH
from harness.models.layers.frozen import Embedder

HASHED_WORDS = 2**13
TUNED_WORDS = 2**13
DROPOUT = 0.5
SPREAD = 0.3
"""The standard deviation that pretrained vectors are brought to."""


class Embedding(nn.Module):
    """Turns units into (units, width)."""

    def read_ahead(self, units: list[str]) -> None:
        """A pretrained model is far quicker on all units at once than batch by batch."""

    def learn_from(self, units: list[str]) -> None:
        """Take the statistics of the training text."""

    def departures(self) -> list[str]:
        return []


class PretrainedEmbedding(Embedding):
    mean: Tensor
    spread: Tensor

    def __init__(self, embedder: Embedder, by_word: bool) -> None:
        super().__init__()
        self._embedder = embedder
        self._by_word = by_word
        size = embedder.model.config.hidden_size
        self.projection = nn.Linear(size, WIDTH)
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("spread", torch.ones(1))

    def read_ahead(self, units: list[str]) -> None:
        self._embedder.vectors(sorted(set(units)))

    def learn_from(self, units: list[str]) -> None:
        # Most of a pretrained vector is common to all, and would drown what tells them apart.
        vectors = self._embedder.vectors(sorted(set(units)))
        self.mean.copy_(vectors.mean(0))
        self.spread.copy_((vectors - vectors.mean(0)).std().clamp(min=1e-3))

    def forward(self, units: list[str]) -> Tensor:
        rows = {unit: row for row, unit in enumerate(dict.fromkeys(units))}
        places = torch.tensor([rows[unit] for unit in units], device=self.mean.device)
        return self.of_distinct(list(rows)).index_select(0, places)

    def of_distinct(self, units: list[str]) -> Tensor:
        vectors = self._embedder.vectors(units).to(self.mean.device)
        vectors = (vectors - self.mean) * (SPREAD / self.spread)
        return self.projection(F.dropout(vectors, DROPOUT, self.training))

    def departures(self) -> list[str]:
        name = self._embedder.name
        if self._by_word:
            return [f"Word vectors are `{name}`'s for each word alone, with a learned projection."]
        return [f"Sentences are read by `{name}`, frozen, with a learned projection."]


class TunedEmbedding(PretrainedEmbedding):
    hashes: Tensor  # (tuned words,), in order. Unused places hold -1.

    def __init__(self, embedder: Embedder) -> None:
        super().__init__(embedder, by_word=True)
        self.offsets = nn.Parameter(torch.zeros(TUNED_WORDS, WIDTH))
        self.register_buffer("hashes", torch.full((TUNED_WORDS,), -1))

    def learn_from(self, units: list[str]) -> None:
        super().learn_from(units)
        common = [_hashed(u) for u, count in Counter(units).most_common(TUNED_WORDS) if count > 1]
        self.hashes.copy_(torch.tensor([-1] * (TUNED_WORDS - len(common)) + sorted(common)))

    def of_distinct(self, units: list[str]) -> Tensor:
        hashes = torch.tensor(list(map(_hashed, units)), device=self.hashes.device)
        rows = torch.searchsorted(self.hashes, hashes).clamp(max=TUNED_WORDS - 1)
        offsets = F.embedding(rows, self.offsets) * (self.hashes[rows] == hashes)[:, None]
        return super().of_distinct(units) + F.dropout(offsets, DROPOUT, self.training)

    def departures(self) -> list[str]:
        return [*super().departures(), "Each word that occurs twice in training learns an offset."]


class HashedEmbedding(Embedding):
    def __init__(self) -> None:
        super().__init__()
        self.table = nn.Embedding(HASHED_WORDS, WIDTH)

    def forward(self, units: list[str]) -> Tensor:
        rows = [_hashed(unit) % HASHED_WORDS for unit in units]
        vectors = self.table(torch.tensor(rows, device=self.table.weight.device))
        return F.dropout(vectors * SPREAD, DROPOUT, self.training)


def _hashed(unit: str) -> int:
    return zlib.crc32(unit.encode())
