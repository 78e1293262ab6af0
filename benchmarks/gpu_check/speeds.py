"""Speed at real sizes. It does not depend on what the weights have learned."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import torch

from benchmarks.gpu_check.bench import Bench
from benchmarks.gpu_check.generation import ENGINES
from benchmarks.gpu_check.networks import Form
from benchmarks.gpu_check.tiny import random_model, write_encoder
from harness.backends.hf.decoding import FreeDecoder
from harness.cases import Example
from harness.hardware import generation_dtype
from harness.models.inputs.items import items_of
from harness.models.training.selection import unlabelled

BERT_BASE: dict[str, Any] = {
    "hidden_size": 768,
    "intermediate_size": 3072,
    "max_position_embeddings": 512,
    "num_hidden_layers": 12,
    "num_attention_heads": 12,
}
SMOL_LM2 = {
    "hidden_size": 2048,
    "intermediate_size": 8192,
    "num_hidden_layers": 24,
    "num_attention_heads": 32,
    "num_key_value_heads": 32,
    "head_dim": 64,
    "max_position_embeddings": 8192,
    "tie_word_embeddings": True,
    "initializer_range": 0.02,
}
"""The shape of SmolLM2-1.7B."""
VOCABULARY = 49152
BATCH_SIZE = 32
PROMPTS = 64
SHARED_TOKENS = 1000
OWN_TOKENS = (200, 600)
EPOCHS = 3
"""The last is timed."""
FACTS_REPEATED = 7
"""This makes a demo case about as long as one of MUD's."""


def time_ejudge(bench: Bench) -> str:
    """With the recipe that is the default on the device."""
    form, encoder = Form("ejudge"), write_encoder(bench.folder / "base", bench.demo, **BERT_BASE)
    task = form.task(bench.demo, str(encoder), bench.device)
    recipe = task.recipe.model_copy(update={"epochs": EPOCHS})
    network = form.build(replace(task, recipe=recipe), bench.device)
    examples = list(map(_lengthened, bench.demo.splits["train"]))
    items, ends = items_of(examples), []

    def mark_end_of_epoch() -> float:
        ends.append(_now(bench))
        return -len(ends) / 10  # ever worse, so that the weights are copied only once

    network.scored_epochs = None
    network.fit(items, mark_end_of_epoch, bench.folder / "checkpoint")
    training = ends[-1] - ends[-2]
    predicting = _seconds(bench, lambda: network.outputs(items_of(unlabelled(examples))))
    return (
        f"{EPOCHS * training / network.steps:.3f} s a step of {network.recipe.batch_size} cases; "
        f"{len(items) / training:.0f} defendants/s in training, "
        f"{len(items) / predicting:.0f} in prediction"
    )


def time_decoding(bench: Bench, engine: str, reply_tokens: int) -> str:
    model, rng = _large_model(bench.device), np.random.default_rng(0)
    model.set_attn_implementation("sdpa")  # the packed engine leaves its own
    shared = rng.integers(1, VOCABULARY, SHARED_TOKENS).tolist()
    lengths = rng.integers(*OWN_TOKENS, PROMPTS)
    prompts = [shared + rng.integers(1, VOCABULARY, length).tolist() for length in lengths]

    def decode(prompts: list[list[int]], tokens: int) -> None:
        decoders = [FreeDecoder(prompt, tokens, (), str) for prompt in prompts]
        list(ENGINES[engine](model, decoders, BATCH_SIZE))

    decode(prompts[:2], 2)
    seconds = _seconds(bench, lambda: decode(prompts, reply_tokens))
    return f"{PROMPTS / seconds:.1f} replies/s, {PROMPTS * reply_tokens / seconds:.0f} tokens/s"


@cache
def _large_model(device: str) -> Any:
    with torch.device(device):
        model = random_model("llama", VOCABULARY, **SMOL_LM2)
    return model.to(getattr(torch, generation_dtype(torch.device(device))))


def _lengthened(example: Example) -> Example:
    facts = " ".join([example.case.facts] * FACTS_REPEATED)
    return replace(example, case=replace(example.case, facts=facts))


def _now(bench: Bench) -> float:
    torch.zeros(1, device=bench.device).item()  # waits for the work that is queued
    return time.perf_counter()


def _seconds(bench: Bench, work: Callable[[], object]) -> float:
    started = _now(bench)
    work()
    return _now(bench) - started
