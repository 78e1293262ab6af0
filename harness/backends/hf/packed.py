"""Generation with no padding, no repeated prefix and no finished rows.

Each step packs into one row the next tokens of every running reply and a stretch of the next
prompt. Attention keeps the sequences apart. Prompts arrive sorted, so each shares its longest
prefix with the one before it, and copies that prefix's keys and values.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from operator import eq
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.attention.bias import causal_lower_right
from transformers import AttentionInterface

from harness.backends.hf.decoding import Decoder

ATTENTION = "charge_harness_packed"
MODEL_TYPES = {"llama", "mistral", "qwen2", "qwen3"}
PROMPT_TOKENS_PER_STEP = {"cpu": 512, "cuda": 4096}
QUERY_BLOCK = 128


def supports(config: Any) -> bool:
    """Whether every layer is plain causal attention, at positions that never rescale."""
    rope = (getattr(config, "rope_parameters", None) or {}).get("rope_type")
    return (
        config.model_type in MODEL_TYPES
        and not getattr(config, "sliding_window", None)
        and rope not in ("dynamic", "longrope")
    )


@dataclass
class _Sequence:
    decoder: Decoder
    cache: Tensor  # (layers, 2, key heads, positions, head size)
    cached: int = 0
    fed: int = 0
    """How many tokens it feeds in this step."""

    @property
    def waiting(self) -> int:
        return len(self.decoder.tokens) - self.cached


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
        for sequence in running.values():
            sequence.fed = min(sequence.waiting, budget)
        prefilling = any(sequence.fed < sequence.waiting for sequence in running.values())
        _step(model, list(running.values()))
        for row in [row for row, sequence in running.items() if sequence.decoder.reply]:
            del running[row]
            yield row


@torch.inference_mode()
def _start(model: Any, decoder: Decoder, previous: _Sequence | None) -> _Sequence:
    config = model.config
    head_size = model.base_model.layers[0].self_attn.head_dim
    shape = (config.num_hidden_layers, 2, config.num_key_value_heads, decoder.limit, head_size)
    sequence = _Sequence(decoder, torch.empty(shape, dtype=model.dtype, device=model.device))
    if previous:
        known = previous.decoder.tokens[: previous.cached]
        shared = sequence.cached = sum(takewhile(bool, map(eq, known, decoder.tokens[:-1])))
        sequence.cache[..., :shared, :] = previous.cache[..., :shared, :]
    return sequence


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
    states = model.base_model(
        input_ids=torch.tensor([tokens], device=model.device),
        position_ids=torch.tensor([positions], device=model.device),
        use_cache=False,
        sequences=sequences,
    ).last_hidden_state[0]
    for sequence in sequences:
        sequence.cached += sequence.fed
    if choosing:
        logits = model.lm_head(states[list(choosing)]).float().cpu()  # (choosing, vocabulary)
        for decoder, row in zip(choosing.values(), logits, strict=True):
            decoder.choose(row)


def _attention(
    module: Any,
    query: Tensor,  # (1, heads, tokens, head size)
    key: Tensor,  # (1, key heads, tokens, head size)
    value: Tensor,
    _mask: None,
    *,
    scaling: float,
    sequences: list[_Sequence],
    **_: Any,
) -> tuple[Tensor, None]:
    sizes = [sequence.fed for sequence in sequences]
    entries = torch.cat([key, value]).split(sizes, dim=2)
    outputs = []
    for sequence, queries, entry in zip(sequences, query.split(sizes, 2), entries, strict=True):
        cache = sequence.cache[module.layer_idx, :, :, : sequence.cached + sequence.fed]
        cache[:, :, sequence.cached :] = entry
        outputs.append(_attend(queries, cache[:1], cache[1:], scaling))
    return torch.cat(outputs, dim=2).transpose(1, 2), None


def _attend(queries: Tensor, keys: Tensor, values: Tensor, scale: float) -> Tensor:
    """Causal attention of a sequence's last positions over all of its positions."""
    count, length = queries.shape[2], keys.shape[2]
    if count == 1:  # heads that share their keys pass as one head's queries
        grouped = queries.reshape(1, keys.shape[1], -1, queries.shape[3])
        return F.scaled_dot_product_attention(grouped, keys, values, scale=scale).reshape_as(
            queries
        )
    if queries.is_cpu and queries.dtype == torch.bfloat16 and count >= QUERY_BLOCK // 4:
        return _attend_in_blocks(queries, keys, values, scale)
    mask = causal_lower_right(count, length)
    return F.scaled_dot_product_attention(queries, keys, values, mask, scale=scale, enable_gqa=True)


def _attend_in_blocks(queries: Tensor, keys: Tensor, values: Tensor, scale: float) -> Tensor:
    """Plain products use the processor's bf16 instructions where the fused kernel does not."""
    _, key_heads, length, head_size = keys.shape
    future = queries.new_full((QUERY_BLOCK, QUERY_BLOCK), -torch.inf).triu(1)
    end = length - queries.shape[2]
    outputs = []
    for block in (queries[0] * scale).split(QUERY_BLOCK, dim=1):  # (heads, block, head size)
        size = block.shape[1]
        end += size
        scores = block.reshape(key_heads, -1, head_size) @ keys[0, :, :end].contiguous().mT
        scores.view(-1, size, end)[..., -size:] += future[:size, :size]
        outputs.append((scores.softmax(-1) @ values[0, :, :end].contiguous()).view(block.shape))
    return torch.cat(outputs, dim=1)[None]


AttentionInterface.register(ATTENTION, _attention)
