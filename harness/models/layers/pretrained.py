"""Loading Hugging Face encoders."""

from pathlib import Path
from typing import Any

import torch

from harness.hardware import has_bfloat16
from harness.hub import loading

LONGEST_WINDOW = 4096


def load_pretrained(
    name: str, revision: str | None, device: torch.device, kind: str = "AutoModel"
) -> tuple[Any, Any]:
    """A tokenizer and its model."""
    with loading(name):
        import transformers

        transformers.utils.logging.disable_progress_bar()
        pinned = {} if Path(name).is_dir() else {"revision": revision}
        # On a processor, only plain attention uses the bf16 instructions.
        plain = device.type == "cpu" and has_bfloat16(device)
        model = getattr(transformers, kind).from_pretrained(
            name, dtype=torch.float32, attn_implementation="eager" if plain else None, **pinned
        )
        return transformers.AutoTokenizer.from_pretrained(name, **pinned), model.to(device)


def window_size(tokenizer: Any, model: Any) -> int:
    """How many tokens the model reads at once."""
    positions = getattr(model.config, "max_position_embeddings", LONGEST_WINDOW)
    # RoBERTa and its kin number their positions from after the padding token's.
    padding = getattr(getattr(model, "embeddings", None), "padding_idx", None)
    reserved = 0 if padding is None else padding + 1
    return min(tokenizer.model_max_length, positions - reserved, LONGEST_WINDOW)
