"""The layers of hierarchical attention networks."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from harness.models.layers.gru import run_both_ways

WIDTH = 128


@dataclass(frozen=True)
class States:
    values: Tensor  # (sequences, steps, width)
    lengths: list[int]

    @classmethod
    def of(cls, rows: Tensor, lengths: list[int]) -> "States":
        """Cut consecutive rows into padded sequences."""
        # One copy, where torch's padding functions make one per sequence on the way back.
        padded = rows.new_zeros(len(lengths) * max(lengths), rows.shape[1])
        padded = padded.index_copy(0, _places(lengths).to(rows.device), rows)
        return cls(padded.unflatten(0, (len(lengths), -1)), lengths)

    def rows(self) -> Tensor:
        """The inverse of `of`."""
        places = _places(self.lengths).to(self.values.device)
        return self.values.flatten(0, 1).index_select(0, places)

    def is_real(self) -> Tensor:
        return _is_real(self.lengths).to(self.values.device)

    def weighted(self, scores: Tensor) -> Tensor:
        """Average each sequence by the softmax of (..., sequences, steps) scores."""
        weights = scores.masked_fill(~self.is_real(), -torch.inf).softmax(-1)
        return torch.einsum("...st,stw->...sw", weights, self.values)

    def mean(self) -> Tensor:
        return self.weighted(self.values.new_zeros(self.values.shape[:2]))

    def max(self) -> Tensor:
        return self.values.masked_fill(~self.is_real()[..., None], -torch.inf).max(1).values


def _is_real(lengths: list[int]) -> Tensor:
    return torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]  # (sequences, steps)


def _places(lengths: list[int]) -> Tensor:
    return _is_real(lengths).flatten().nonzero()[:, 0]


class BiGru(nn.Module):
    def __init__(self, inputs: int = WIDTH) -> None:
        super().__init__()
        self.gru = nn.GRU(inputs, WIDTH // 2, batch_first=True, bidirectional=True)

    def forward(self, inputs: States) -> States:
        return self.over(inputs.rows(), inputs.lengths)

    def over(self, rows: Tensor, lengths: list[int]) -> States:
        return both_ways(self.gru, rows, lengths)


def both_ways(gru: nn.GRU, rows: Tensor, lengths: list[int]) -> States:
    """Read sequences whose rows follow each other."""
    if rows.is_cpu:
        return States.of(run_both_ways(gru, rows, lengths), lengths)
    packed = pack_padded_sequence(States.of(rows, lengths).values, lengths, True, False)
    return States(pad_packed_sequence(gru(packed)[0], batch_first=True)[0], lengths)


class GlobalAttention(nn.Module):
    """Attention from one learned context vector (Yang et al., 2016)."""

    def __init__(self) -> None:
        super().__init__()
        self.score = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.Tanh(), nn.Linear(WIDTH, 1, False))

    def forward(self, states: States) -> Tensor:
        return states.weighted(self.score(states.values)[..., 0])


class FactAttention(nn.Module):
    """Attention from a context vector that the facts give (Luo et al., 2017)."""

    def __init__(self) -> None:
        super().__init__()
        self.context = nn.Linear(WIDTH, WIDTH)
        self.key = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.Tanh())

    def forward(self, states: States, facts: Tensor) -> Tensor:
        """Every fact vector attends to every sequence: (facts, sequences, width)."""
        scores = torch.einsum("fw,stw->fst", self.context(facts), self.key(states.values))
        return states.weighted(scores)

    def own(self, states: States, facts: Tensor) -> Tensor:
        """Each fact vector attends to its own run of sequences: (facts, sequences each, width)."""
        keys = self.key(states.rows()).unflatten(0, (len(facts), -1))
        scores = States.of((keys @ self.context(facts)[..., None]).flatten(0, 1), states.lengths)
        return states.weighted(scores.values[..., 0]).unflatten(0, (len(facts), -1))


class SetTransformer(nn.Module):
    """Two self-attention blocks with 16 heads and no positions (Lee et al., 2019)."""

    def __init__(self) -> None:
        super().__init__()
        self.blocks = nn.Sequential(
            *(nn.TransformerEncoderLayer(WIDTH, 16, WIDTH, 0.0, batch_first=True) for _ in range(2))
        )

    def forward(self, members: States) -> States:
        return States(self.blocks(members.values), members.lengths)
