"""Running decoders on whichever engine suits the model."""

import sys
from collections.abc import Iterator, Sequence
from typing import Any

from harness.backends.hf.decoding import Decoder


def context_window(config: Any) -> int:
    """The most tokens that the model was trained to read, if it has a limit."""
    return getattr(config.get_text_config(), "max_position_embeddings", None) or sys.maxsize


def run_decoders(
    model: Any, decoders: Sequence[Decoder], batch_size: int, on_one_device: bool = True
) -> Iterator[int]:
    """Yield each decoder's position as it finishes."""
    from harness.backends.hf import packed, padded

    if not (on_one_device and packed.supports(model.config)):
        yield from padded.generate_padded(model, decoders, batch_size)
        return
    own_attention = model.config._attn_implementation
    try:
        yield from packed.generate_packed(model, decoders, batch_size)
    finally:  # the model may be in training
        model.set_attn_implementation(own_attention)
