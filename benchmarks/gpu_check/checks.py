"""The list of checks, and running it."""

import io
import time
import traceback
from collections.abc import Callable, Mapping
from contextlib import redirect_stderr
from functools import partial
from typing import get_args

from benchmarks.gpu_check import generation, networks, readers, speeds
from benchmarks.gpu_check.bench import Bench

Check = Callable[[Bench], str]
"""It returns what it measured, or raises."""


def all_checks() -> dict[str, Check]:
    checks: dict[str, Check] = {}
    for form in networks.neural_forms():
        checks[f"step {form}"] = partial(networks.check_step, form=form)
        checks[f"train {form}"] = partial(networks.check_training, form=form)
    for engine in generation.ENGINES:
        for way in get_args(generation.Way):
            checks[f"hf/ {engine} {way}"] = partial(
                generation.check_replies, engine=engine, way=way
            )
        for dtype in ("float32", "bfloat16", "float16"):
            logits = partial(generation.check_logits, engine=engine, dtype=dtype)
            checks[f"hf/ {engine} {dtype}"] = logits
    checks["dense retriever"] = readers.check_retriever
    checks["entity finder"] = readers.check_entities
    checks["speed of ejudge at BERT-base's size"] = speeds.time_ejudge
    for tokens in (16, 96):
        for engine in generation.ENGINES:
            name = f"speed of 1.7B, {engine}, batch {speeds.BATCH_SIZE}, {tokens}-token replies"
            checks[name] = partial(speeds.time_decoding, engine=engine, reply_tokens=tokens)
    return checks


def run_checks(checks: Mapping[str, Check], bench: Bench) -> list[str]:
    """Print each one's result, and return the names of those that failed."""
    failed = []
    for name, check in checks.items():
        started = time.perf_counter()
        try:
            with redirect_stderr(io.StringIO()):
                verdict, result = "ok", check(bench)
        except Exception:
            verdict, result = "FAILED", f"\n{traceback.format_exc()}"
            failed.append(name)
        print(f"{verdict} {name} ({time.perf_counter() - started:.1f} s): {result}", flush=True)
    return failed
