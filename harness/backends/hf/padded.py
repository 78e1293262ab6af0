"""Generation through transformers' own `generate`, which every causal model supports."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import Any

import torch
from torch import Tensor
from transformers import GenerationConfig

from harness.backends.hf.decoding import Decoder, Ranker


def rescaled_beyond(config: Any) -> int | None:
    """The length beyond which the model rescales its positions, for a whole batch at once."""
    config = config.get_text_config()
    rope = getattr(config, "rope_parameters", None) or {}
    by_layer_type = [one for one in rope.values() if isinstance(one, dict)]
    lengths = [
        one["original_max_position_embeddings"]
        if one["rope_type"] == "longrope"
        else config.max_position_embeddings
        for one in by_layer_type or [rope]
        if one.get("rope_type") in ("dynamic", "longrope")
    ]
    return min(lengths, default=None)


def generate_padded(model: Any, decoders: Sequence[Decoder], batch_size: int) -> Iterator[int]:
    """Run the decoders in batches of like length, yielding each one's position."""
    model.generation_config = GenerationConfig(pad_token_id=0)  # drops the model's own sampling
    threshold = rescaled_beyond(model.config)
    # A finished row goes on until its batch ends.
    steps = max((decoder.limit - len(decoder.tokens) for decoder in decoders), default=0)
    order = []
    for row, decoder in enumerate(decoders):
        may_rescale = threshold is not None and len(decoder.tokens) + steps >= threshold
        if may_rescale:
            _forget_scale(model)
        if isinstance(decoder, Ranker):
            _rank(model, decoder)
            yield row
        elif may_rescale:
            _generate_batch(model, [decoder])
            yield row
        else:
            order.append(row)
    # The longest go first, so that a lack of memory shows at once.
    order.sort(key=lambda row: -len(decoders[row].tokens))
    for start in range(0, len(order), batch_size):
        rows = order[start : start + batch_size]
        _generate_batch(model, [decoders[row] for row in rows])
        yield from rows


@torch.no_grad()
def _forget_scale(model: Any) -> None:
    """Dynamic scaling keeps the longest length that it has met, until a short text comes."""
    model(torch.zeros(1, 1, dtype=torch.long, device=model.device), use_cache=False)


@torch.inference_mode()
def _rank(model: Any, ranker: Ranker) -> None:
    """Read the stem once, then each longest path on a copy of its cache."""
    stem = model(torch.tensor([ranker.tokens], device=model.device), use_cache=True)
    ranker.choose(stem.logits[0, -1])
    # transformers renamed it within version 5, and recurrent models have names of their own.
    cache_name = next((name for name in ("cache", "past_key_values") if name in stem), None)
    parents = {path[:-1] for path in ranker.paths}
    for path in (path for path in ranker.paths if path not in parents):
        tokens = list(path) if cache_name else [*ranker.tokens, *path]
        cache = {cache_name: deepcopy(stem[cache_name])} if cache_name else {}
        output = model(torch.tensor([tokens], device=model.device), **cache)
        for depth, logits in enumerate(output.logits[0, -len(path) :], 1):
            ranker.record(path[:depth], logits)


def _generate_batch(model: Any, decoders: list[Decoder]) -> None:
    starts = [len(decoder.tokens) for decoder in decoders]
    width = max(starts)
    tokens = [[0] * (width - len(decoder.tokens)) + decoder.tokens for decoder in decoders]
    mask = [[0] * (width - start) + [1] * start for start in starts]

    def follow_decoders(so_far: Tensor, logits: Tensor) -> Tensor:
        chosen = torch.full_like(logits, -torch.inf)
        for row, (decoder, start) in enumerate(zip(decoders, starts, strict=True)):
            position = start + so_far.shape[1] - width
            if not decoder.reply and position == len(decoder.tokens):
                decoder.choose(logits[row])
            chosen[row, 0 if decoder.reply else decoder.tokens[position]] = 0
        return chosen

    def finished(*_: Any, **__: Any) -> Tensor:
        return torch.tensor([bool(decoder.reply) for decoder in decoders], device=model.device)

    model.generate(
        input_ids=torch.tensor(tokens, device=model.device),
        attention_mask=torch.tensor(mask, device=model.device),
        max_new_tokens=max(decoder.limit - len(decoder.tokens) for decoder in decoders),
        logits_processor=[follow_decoders],
        stopping_criteria=[finished],
    )
