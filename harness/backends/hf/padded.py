"""Generation through transformers' own `generate`, which every causal model supports."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import GenerationConfig

from harness.backends.hf.decoding import Decoder


def generate_padded(model: Any, decoders: Sequence[Decoder], batch_size: int) -> Iterator[int]:
    """Run the decoders in batches of like length, yielding each one's position."""
    model.generation_config = GenerationConfig(pad_token_id=0)  # drops the model's own sampling
    # The longest go first, so that a lack of memory shows at once.
    order = sorted(range(len(decoders)), key=lambda row: -len(decoders[row].tokens))
    for start in range(0, len(order), batch_size):
        rows = order[start : start + batch_size]
        _generate_batch(model, [decoders[row] for row in rows])
        yield from rows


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
