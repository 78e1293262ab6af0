"""A bidirectional GRU for processors, where torch has no fused one.

torch's records some thirty operations for each step and direction. Here both directions share a
step, and the backward pass is written out, which makes a training several times faster.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def run_both_ways(gru: nn.GRU, rows: Tensor, lengths: list[int]) -> Tensor:
    """The (rows, 2 × hidden) states of sequences whose rows follow each other."""
    sizes, order = torch.tensor(lengths).sort(descending=True, stable=True)
    starts = (torch.tensor(lengths).cumsum(0) - torch.tensor(lengths))[order]
    steps, sequences = (torch.arange(int(sizes[0]))[:, None] < sizes).nonzero().unbind(1)
    forwards = starts[sequences] + steps
    backwards = starts[sequences] + sizes[sequences] - 1 - steps
    places = (forwards, backwards)
    inputs = [
        F.linear(rows.index_select(0, own), weight, bias)
        for own, (weight, _, bias, _) in zip(places, gru.all_weights, strict=True)
    ]
    weights, biases = (torch.stack([own[part] for own in gru.all_weights]) for part in (1, 3))
    states = _Recurrence.apply(torch.stack(inputs), weights, biases, steps.bincount().tolist())
    pairs = zip(states, places, strict=True)
    return torch.cat([own.index_select(0, place.argsort()) for own, place in pairs], dim=1)


class _Recurrence(torch.autograd.Function):
    """Rows are (2 directions, places, features), by step. `counts` sequences take each step."""

    @staticmethod
    def forward(
        ctx: Any, inputs: Tensor, weights: Tensor, biases: Tensor, counts: list[int]
    ) -> Any:
        size, transposed, biases = weights.shape[2], weights.mT.contiguous(), biases[:, None]
        state = inputs.new_zeros(2, counts[0], size)
        kept = []
        gates_in, new_in = (part.split(counts, 1) for part in inputs.split(2 * size, 2))
        for count, gate_in, candidate_in in zip(counts, gates_in, new_in, strict=True):
            before = state[:, :count]
            gate_own, new_own = torch.baddbmm(biases, before, transposed).split(2 * size, 2)
            gates = (gate_in + gate_own).sigmoid_()
            reset, update = gates.chunk(2, 2)
            new = torch.addcmul(candidate_in, reset, new_own).tanh_()
            state = new.lerp(before, update)
            kept.append((state, before, gates, new, new_own))
        states, *rest = (torch.cat(part, 1) for part in zip(*kept, strict=True))
        ctx.save_for_backward(weights, *rest)
        ctx.counts = counts
        return states

    @staticmethod
    def backward(ctx: Any, slopes: Tensor) -> Any:
        weights, before, gates, new, new_own = ctx.saved_tensors
        reset, update = gates.chunk(2, 2)
        by_new = (1 - update) * (1 - new * new)
        by_reset = by_new * new_own * reset * (1 - reset)
        by_update = (before - new) * update * (1 - update)
        own = torch.stack([by_reset, by_update, by_new * reset], 2)  # (2, places, 3, hidden)
        totals, carried = slopes.clone(), slopes[:, :0]
        steps = zip(*(part.split(ctx.counts, 1) for part in (totals, own, update)), strict=True)
        for total, of_gates, kept_share in reversed(list(steps)):
            total[:, : carried.shape[1]] += carried
            of_gates *= total[:, :, None]
            carried = torch.baddbmm(total * kept_share, of_gates.flatten(2), weights)
        of_weights, of_biases = own.flatten(2).mT @ before, own.flatten(2).sum(1)
        own[:, :, 2] = by_new * totals
        return own.flatten(2), of_weights, of_biases, None
