"""Generation with no padding, no repeated prefix and no finished rows.

Each step packs into one row the next tokens of every running reply and a stretch of the next
prompt. Attention keeps the sequences apart. Prompts arrive sorted, so each shares its longest
prefix with the one before it, and copies that prefix's keys and values. A ranking feeds its
whole tree of charges in one step after its prompt.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile
from operator import eq
from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface

from harness.backends.hf.attention import attend, attend_to_tree, attend_together
from harness.backends.hf.decoding import Decoder, Ranker
from harness.backends.hf.padded import rescaled_beyond
from harness.backends.ranking import Path

ATTENTION = "charge_harness_packed"
MODEL_TYPES = {"llama", "mistral", "qwen2", "qwen3"}
PROMPT_TOKENS_PER_STEP = {"cpu": 512, "cuda": 4096}
# Sharing fewer positions than this saves less than it costs.
SHORTEST_STEM = 256
LOGIT_ROWS = 256


def supports(config: Any) -> bool:
    """Whether every layer is plain causal attention, at positions that never rescale."""
    return (
        config.model_type in MODEL_TYPES
        and not getattr(config, "sliding_window", None)
        and rescaled_beyond(config) is None
    )


@dataclass
class _Sequence:
    decoder: Decoder
    cache: Tensor  # (layers, 2, key heads, positions, head size)
    cached: int = 0
    shared: int = 0
    """How many positions it has in common with the running sequence before it."""
    fed: int = 0
    """How many tokens it feeds in this step."""
    lineage: Tensor | None = None
    """Set while it feeds a tree."""

    @property
    def waiting(self) -> int:
        return len(self.decoder.tokens) - self.cached


@dataclass
class _Group:
    """Neighbours whose first `stem` positions are the same, and need reading only once."""

    sequences: list[_Sequence]
    stem: int


def generate_packed(model: Any, decoders: Sequence[Decoder], batch_size: int) -> Iterator[int]:
    """Run the decoders, yielding each one's position as it finishes."""
    model.set_attn_implementation(ATTENTION)
    budget = PROMPT_TOKENS_PER_STEP.get(model.device.type, PROMPT_TOKENS_PER_STEP["cpu"])
    queue = sorted(range(len(decoders)), key=lambda row: decoders[row].tokens, reverse=True)
    running: dict[int, _Sequence] = {}
    latest, prefilling = None, False
    while queue or running:
        if queue and not prefilling and len(running) < batch_size:
            row = queue.pop()
            running[row] = latest = _start(model, decoders[row], latest)
            _find_shared(list(running.values())[-2:])
        for sequence in running.values():
            sequence.fed = min(sequence.waiting, budget)
        prefilling = any(sequence.fed < sequence.waiting for sequence in running.values())
        _step(model, list(running.values()))
        for sequence in running.values():
            if (
                isinstance(ranker := sequence.decoder, Ranker)
                and ranker.has_read_stem
                and not ranker.reply
            ):
                _feed_tree(model, sequence, ranker)
        for row in [row for row, sequence in running.items() if sequence.decoder.reply]:
            del running[row]
            _find_shared(list(running.values()))
            yield row


@torch.inference_mode()
def _start(model: Any, decoder: Decoder, previous: _Sequence | None) -> _Sequence:
    config = model.config
    head_size = model.base_model.layers[0].self_attn.head_dim
    shape = (config.num_hidden_layers, 2, config.num_key_value_heads, decoder.limit, head_size)
    sequence = _Sequence(decoder, torch.empty(shape, dtype=model.dtype, device=model.device))
    if previous:
        shared = sequence.cached = _common_length(previous, decoder.tokens[:-1])
        sequence.cache[..., :shared, :] = previous.cache[..., :shared, :]
    return sequence


def _common_length(sequence: _Sequence, tokens: list[int]) -> int:
    return sum(takewhile(bool, map(eq, sequence.decoder.tokens[: sequence.cached], tokens)))


def _find_shared(sequences: list[_Sequence]) -> None:
    for before, sequence in pairwise(sequences):
        sequence.shared = _common_length(before, sequence.decoder.tokens[: sequence.cached])


def _grouped(sequences: list[_Sequence]) -> list[_Group]:
    """The groups that leave the fewest positions to read."""
    # For the first n sequences: how many readings the best groups save, and those groups.
    best: list[tuple[int, list[_Group]]] = [(0, [])]
    for last, sequence in enumerate(sequences):
        options = [(best[last][0], last, 0)]
        first, stem = last, sequence.cached * sequence.cache.is_cpu
        while first and sequences[first].fed == sequences[first - 1].fed == 1:
            if (stem := min(stem, sequences[first].shared)) < SHORTEST_STEM:
                break
            first -= 1
            options.append((best[first][0] + stem * (last - first), first, stem))
        saved, first, stem = max(options)
        best.append((saved, [*best[first][1], _Group(sequences[first : last + 1], stem)]))
    return best[-1][1]


@torch.inference_mode()
def _step(model: Any, sequences: list[_Sequence]) -> None:
    tokens: list[int] = []
    positions: list[int] = []
    choosing: dict[int, Decoder] = {}
    for sequence in sequences:
        end = sequence.cached + sequence.fed
        tokens += sequence.decoder.tokens[sequence.cached : end]
        positions += range(sequence.cached, end)
        if sequence.fed == sequence.waiting:
            choosing[len(tokens) - 1] = sequence.decoder
    states = _forward(model, tokens, positions, _grouped(sequences))
    for sequence in sequences:
        sequence.cached += sequence.fed
    if choosing:
        logits = model.lm_head(states[list(choosing)]).float().cpu()  # (choosing, vocabulary)
        for decoder, row in zip(choosing.values(), logits, strict=True):
            decoder.choose(row)


@torch.inference_mode()
def _feed_tree(model: Any, sequence: _Sequence, ranker: Ranker) -> None:
    paths = ranker.paths
    sequence.fed, sequence.lineage = len(paths), _lineage(paths).to(model.device)
    positions = [sequence.cached + len(path) - 1 for path in paths]
    states = _forward(model, [path[-1] for path in paths], positions, [_Group([sequence], 0)])
    logits = (row for rows in states.split(LOGIT_ROWS) for row in model.lm_head(rows).cpu())
    for path, row in zip(paths, logits, strict=True):
        ranker.record(path, row)


def _lineage(paths: list[Path]) -> Tensor:
    """(nodes, nodes): whether the column's node lies on the way to the row's. Parents are first."""
    rows = {path: row for row, path in enumerate(paths)}
    lineage = torch.eye(len(paths), dtype=torch.bool)
    for path, row in rows.items():
        if len(path) > 1:
            lineage[row] |= lineage[rows[path[:-1]]]
    return lineage


def _forward(model: Any, tokens: list[int], positions: list[int], groups: list[_Group]) -> Tensor:
    return model.base_model(
        input_ids=torch.tensor([tokens], device=model.device),
        position_ids=torch.tensor([positions], device=model.device),
        use_cache=False,
        groups=groups,
    ).last_hidden_state[0]


def _attention(
    module: Any,
    query: Tensor,  # (1, heads, tokens, head size)
    key: Tensor,  # (1, key heads, tokens, head size)
    value: Tensor,
    _mask: None,
    *,
    scaling: float,
    groups: list[_Group],
    **_: Any,
) -> tuple[Tensor, None]:
    sizes = [sequence.fed for group in groups for sequence in group.sequences]
    entries = iter(torch.cat([key, value]).split(sizes, dim=2))
    outputs, start = [], 0
    for group in groups:
        caches = [s.cache[module.layer_idx, :, :, : s.cached + s.fed] for s in group.sequences]
        for sequence, cache in zip(group.sequences, caches, strict=True):
            cache[:, :, sequence.cached :] = next(entries)
        queries = query[:, :, start : start + sum(s.fed for s in group.sequences)]
        start += queries.shape[2]
        if len(caches) > 1:
            outputs.append(attend_together(queries, caches, group.stem, scaling))
        elif (lineage := group.sequences[0].lineage) is not None:
            outputs.append(attend_to_tree(queries, caches[0], lineage, scaling))
        else:
            outputs.append(attend(queries, caches[0], scaling))
    return torch.cat(outputs, dim=2).transpose(1, 2), None


AttentionInterface.register(ATTENTION, _attention)
