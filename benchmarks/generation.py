"""Generating in process, and what a prefix cache can serve."""

from collections.abc import Iterator
from itertools import pairwise
from os.path import commonprefix
from typing import Any

from benchmarks import peers
from benchmarks.measure import Usage, measure, workspace
from benchmarks.table import COMPARISON, compared, header, row
from benchmarks.workload import Workload
from harness.progress import note

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
WORKLOADS = (
    Workload("mud", limit=4),
    Workload("mud", "fixed-4", limit=24),
    Workload("aci", limit=4),
    Workload("aci", "fixed-4", limit=24),
    Workload("lawbench", "zero-shot", limit=12),
)
NUMERICS = [("bfloat16", "sdpa"), ("bfloat16", "eager"), ("float32", "sdpa")]
BATCH_SIZES = (1, 2, 4, 8)


def generation_rows(_repeats: int) -> Iterator[str]:
    best = _best_settings()
    against = "lm-eval `hf`, {}, {}, batch {}".format(*best)
    yield header(*COMPARISON)
    for work in WORKLOADS:
        with workspace() as folder:
            flags = ("--model", f"hf/{MODEL}", "--max-tokens", peers.MAX_TOKENS)
            own = measure(work.command(*flags), folder)
        yield compared(str(work), against, own, _lm_eval(work, *best))


def prefix_rows(_repeats: int) -> Iterator[str]:
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    yield header("Work", "Prompt tokens", "Share that a prefix cache can serve")
    for work in (Workload("mud"), Workload("aci"), Workload("lawbench", "zero-shot")):
        chats = [[{"role": "user", "content": prompt}] for prompt in work.answers]
        encoded = tokenizer.apply_chat_template(chats, add_generation_prompt=True, verbose=False)
        prompts: list[Any] = sorted(encoded["input_ids"])
        shared = sum(len(commonprefix(pair)) for pair in pairwise(prompts))  # noqa: RUF071
        total = sum(map(len, prompts))
        yield row(work, f"{total:,}", f"{shared / total:.0%}")


def _best_settings() -> tuple[str, str, int]:
    """lm-eval's quickest number format and attention, then its quickest batch size with those."""
    few, more = Workload("aci", "fixed-4", limit=2), Workload("aci", "fixed-2", limit=8)
    dtype, attention = min(NUMERICS, key=lambda pair: _lm_eval(few, pair[0], pair[1], 2).wall)
    return (
        dtype,
        attention,
        min(BATCH_SIZES, key=lambda n: _lm_eval(more, dtype, attention, n).wall),
    )


def _lm_eval(work: Workload, dtype: str, attention: str, batch_size: int) -> Usage:
    from harness.hardware import choose_device

    arguments = {
        "model": "hf",
        "model_args": {"pretrained": MODEL, "dtype": dtype, "attn_implementation": attention},
        "batch_size": batch_size,
        "device": str(choose_device()),
    }
    with workspace() as folder:
        usage = measure(peers.lm_eval_job(work, folder, arguments), folder)
    note(f"lm-eval, {work}, {dtype}, {attention}, batch {batch_size}: {usage.wall:.1f} s")
    return usage
