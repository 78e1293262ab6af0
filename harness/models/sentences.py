"""A sentence as a sequence of states: a GRU's over its words, or one from a pretrained encoder."""

import zlib

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from harness.models.attention import WIDTH, BiGru, States
from harness.models.frozen import Embedder
from harness.models.masking import content_words

HASHED_WORDS = 2**13
DROPOUT = 0.5
SPREAD = 0.3
"""The standard deviation that pretrained vectors are brought to."""


class Embedding(nn.Module):
    """Turns units, which are words or whole sentences, into (units, width)."""

    def read_ahead(self, units: list[str]) -> None:
        """A pretrained model is far quicker on all units at once than batch by batch."""

    def standardise_on(self, units: list[str]) -> None:
        """Take the statistics of the training set."""


class PretrainedEmbedding(Embedding):
    mean: Tensor
    spread: Tensor

    def __init__(self, embedder: Embedder) -> None:
        super().__init__()
        self._embedder = embedder
        size = embedder.model.config.hidden_size
        self.projection = nn.Linear(size, WIDTH)
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("spread", torch.ones(1))

    def read_ahead(self, units: list[str]) -> None:
        self._embedder.vectors(units)

    def standardise_on(self, units: list[str]) -> None:
        # Most of a pretrained vector is common to all, and would drown what tells them apart.
        vectors = self._embedder.vectors(units)
        self.mean.copy_(vectors.mean(0))
        self.spread.copy_((vectors - vectors.mean(0)).std().clamp(min=1e-3))

    def forward(self, units: list[str]) -> Tensor:
        rows = {unit: row for row, unit in enumerate(dict.fromkeys(units))}
        vectors = self._embedder.vectors(list(rows)).to(self.mean.device)
        vectors = F.dropout((vectors - self.mean) * (SPREAD / self.spread), DROPOUT, self.training)
        return self.projection(vectors)[[rows[unit] for unit in units]]


class HashedEmbedding(Embedding):
    def __init__(self) -> None:
        super().__init__()
        self.table = nn.Embedding(HASHED_WORDS, WIDTH)

    def forward(self, units: list[str]) -> Tensor:
        rows = [zlib.crc32(unit.encode()) % HASHED_WORDS for unit in units]
        vectors = self.table(torch.tensor(rows, device=self.table.weight.device))
        return F.dropout(vectors * SPREAD, DROPOUT, self.training)


class SentenceReader(nn.Module):
    def __init__(self, embedding: Embedding, by_word: bool) -> None:
        super().__init__()
        self.embedding = embedding
        self.gru = BiGru() if by_word else None

    def units(self, sentence: str) -> list[str]:
        return content_words(sentence) if self.gru else [sentence]

    def forward(self, sentences: list[str]) -> States:
        units = [self.units(sentence) for sentence in sentences]
        rows = self.embedding([unit for sentence in units for unit in sentence])
        states = States.of(rows, [len(sentence) for sentence in units])
        return self.gru(states) if self.gru else states
