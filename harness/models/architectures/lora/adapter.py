"""Putting a new LoRA adapter on a frozen model, and saving it as peft does."""

import warnings
from pathlib import Path
from typing import Any

import torch

from harness.backends.adapters import Pinned, adapter_config
from harness.errors import InputError
from harness.hardware import has_bfloat16
from harness.hub import loading, pin_revision
from harness.models.architectures.lora.recipe import LoraRecipe
from harness.progress import note

ALPHA_PER_RANK = 2


def load_adapted(recipe: LoraRecipe, revision: str | None, device: torch.device) -> tuple[Any, Any]:
    """The tokenizer, and a peft model whose adapter as yet changes nothing."""
    base = Pinned(recipe.encoder, revision or pin_revision(recipe.encoder))
    if adapter_config(base) is not None:
        raise InputError(f'"{base.name}" is an adapter. Give --encoder a whole model.')
    if base.is_folder and pin_revision(base.name) != base.revision:
        note(f"The files in {base.name} have changed or been copied since training.")
    with loading(base.name):
        import peft
        import transformers

        transformers.utils.logging.disable_progress_bar()
        tokenizer = transformers.AutoTokenizer.from_pretrained(base.name, **base.arguments)
        # Never fp16, whose small gradients vanish unless the loss is scaled.
        dtype = torch.bfloat16 if has_bfloat16(device) else torch.float32
        model = transformers.AutoModelForCausalLM.from_pretrained(
            base.name, dtype=dtype, device_map=device, **base.arguments
        )
        if recipe.gradient_checkpointing:
            # It has a new name, but this one works throughout transformers 5.
            with warnings.catch_warnings(action="ignore", category=FutureWarning):
                model.gradient_checkpointing_enable({"use_reentrant": False})
        config = peft.LoraConfig(
            task_type="CAUSAL_LM",
            r=recipe.rank,
            lora_alpha=ALPHA_PER_RANK * recipe.rank,
            target_modules="all-linear",
        )
        return tokenizer, peft.get_peft_model(model, config, **base.arguments)


def save_adapter(model: Any, folder: Path) -> None:
    config = model.active_peft_config
    # A set's order varies from process to process, and the model's fingerprint would with it.
    config.target_modules = sorted(config.target_modules)
    model.save_pretrained(folder, save_embedding_layers=False)
    (folder / "README.md").unlink(missing_ok=True)  # a blank form
