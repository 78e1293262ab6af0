"""The layers of hierarchical attention networks."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence

WIDTH = 128


@dataclass(frozen=True)
class States:
    values: Tensor  # (sequences, steps, width)
    lengths: list[int]

    @classmethod
    def of(cls, rows: Tensor, lengths: list[int]) -> "States":
        """Cut consecutive rows into padded sequences."""
        places = _is_real(lengths).flatten().nonzero()[:, 0]
        return cls.scattered(rows, places, lengths)

    @classmethod
    def scattered(cls, rows: Tensor, places: Tensor, lengths: list[int]) -> "States":
        # One copy, where torch's padding functions make one per sequence on the way back.
        padded = rows.new_zeros(len(lengths) * max(lengths), rows.shape[1])
        padded = padded.index_copy(0, places.to(rows.device), rows)
        return cls(padded.unflatten(0, (len(lengths), -1)), lengths)

    def weighted(self, scores: Tensor) -> Tensor:
        """Average each sequence by the softmax of (..., sequences, steps) scores."""
        padding = ~_is_real(self.lengths)
        weights = scores.masked_fill(padding.to(scores.device), -torch.inf).softmax(-1)
        return torch.einsum("...st,stw->...sw", weights, self.values)


def _is_real(lengths: list[int]) -> Tensor:
    return torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]  # (sequences, steps)


class BiGru(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.gru = nn.GRU(WIDTH, WIDTH // 2, batch_first=True, bidirectional=True)

    def forward(self, inputs: States) -> States:
        rows = inputs.values.flatten(0, 1)
        places = torch.arange(len(rows), device=rows.device).view(inputs.values.shape[:2])
        order = pack_padded_sequence(places, inputs.lengths, True, enforce_sorted=False)
        outputs = self.gru(order._replace(data=rows.index_select(0, order.data)))[0]
        return States.scattered(outputs.data, order.data, inputs.lengths)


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
        keys = self.key(states.values).unflatten(0, (len(facts), -1))
        scores = torch.einsum("fw,fstw->fst", self.context(facts), keys)
        return states.weighted(scores.flatten(0, 1)).unflatten(0, (len(facts), -1))


class SetTransformer(nn.Module):
    """Two self-attention blocks with 16 heads and no positions (Lee et al., 2019)."""

    def __init__(self) -> None:
        super().__init__()
        self.blocks = nn.Sequential(
            *(nn.TransformerEncoderLayer(WIDTH, 16, WIDTH, 0.0, batch_first=True) for _ in range(2))
        )

    def forward(self, members: States) -> States:
        return States(self.blocks(members.values), members.lengths)
