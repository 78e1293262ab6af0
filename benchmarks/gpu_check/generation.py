"""`hf/`, on each of its two engines."""

from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor
from transformers import AutoModelForCausalLM

from benchmarks.gpu_check.bench import FULL_PRECISION, HALF_PRECISION, Bench, agreement
from harness.backends.hf.backend import TransformersBackend
from harness.backends.hf.decoding import FreeDecoder
from harness.backends.hf.packed import generate_packed
from harness.backends.hf.padded import generate_padded
from harness.backends.options import ModelOptions
from harness.backends.protocol import Reply, Request
from harness.files import digest
from harness.prompting.answers import AnswerForm

Way = Literal["greedy", "sampled", "constrained", "rank"]
ENGINES = {"packed": generate_packed, "padded": generate_padded}
CASES = 3
BATCH_SIZE = 2
FREE_TOKENS = 8


def check_replies(bench: Bench, engine: str, way: Way) -> str:
    """Equal to the CPU's in fp32, and well-formed in the device's own number format."""
    expected = _replies(bench, "cpu", engine, way, "float32")
    found = _replies(bench, bench.device, engine, way, "float32")
    own = _replies(bench, bench.device, engine, way, None)
    if way == "rank":
        full = agreement("likelihoods", _leads(found), _leads(expected), FULL_PRECISION)
        return f"{full}, {agreement('own format', _leads(own), _leads(expected), HALF_PRECISION)}"
    if found != expected:
        raise AssertionError(f"it replies {found}, and the CPU replies {expected}")
    for request, reply in zip(_requests(bench, way), own, strict=True):
        if not reply.completion_tokens or (request.form and not request.form.accepts(reply.text)):
            raise AssertionError(f"in its own format it replies {reply}")
    return f"{sum(reply.completion_tokens or 0 for reply in found)} equal tokens"


def check_logits(bench: Bench, engine: str, dtype: str) -> str:
    """Each step's logits, with the tokens fixed so that no rounding can change the text."""
    tokens = np.random.default_rng(0).integers(1, 100, 600).tolist()
    prompts = [tokens, [*tokens[:500], 5], tokens[:300], tokens[9:20]]
    load = AutoModelForCausalLM.from_pretrained
    plain = load(bench.chat_model, dtype="float32")
    with torch.no_grad():
        whole = [plain(torch.tensor([p + [7] * (FREE_TOKENS - 1)])).logits for p in prompts]
    expected = {f"prompt {row}": one[0, -FREE_TOKENS:].numpy() for row, one in enumerate(whole)}
    decoders = [_Recorder(prompt) for prompt in prompts]
    list(ENGINES[engine](load(bench.chat_model, dtype=dtype).to(bench.device), decoders, 3))
    found = {f"prompt {row}": np.stack(one.logits) for row, one in enumerate(decoders)}
    allowed = FULL_PRECISION if dtype == "float32" else HALF_PRECISION
    return agreement("logits", found, expected, allowed)


class _Recorder(FreeDecoder):
    def __init__(self, prompt: list[int]) -> None:
        super().__init__(prompt, FREE_TOKENS, (), str, self._record)
        self.logits: list[np.ndarray] = []

    def _record(self, logits: Tensor) -> int:
        self.logits.append(logits.float().cpu().numpy())
        return 7


def _requests(bench: Bench, way: Way) -> list[Request]:
    rules = "\n".join(charge.definition for charge in bench.demo.charges)
    requests = []
    for example in bench.demo.splits["test"][:CASES]:
        form = AnswerForm(example.case.defendants, bench.demo.charge_names, False)
        requests.append(
            Request(
                digest(example.case.id),
                [{"role": "user", "content": f"{rules}\n{example.case.facts}"}],
                form if way in ("constrained", "rank") else None,
                ranks=way == "rank",
            )
        )
    return requests


def _replies(bench: Bench, device: str, engine: str, way: Way, dtype: Any) -> list[Reply]:
    settings = {
        "device": device,
        "dtype": dtype,
        "batch_size": BATCH_SIZE,
        "temperature": 1.0 if way == "sampled" else 0.0,
        "max_tokens": FREE_TOKENS if way in ("greedy", "sampled") else 200,
        # A model that the user places is never packed.
        "engine_arg": {"device_map": device} if engine == "padded" else {},
    }
    requests, replies = _requests(bench, way), dict[str, Reply]()
    TransformersBackend(bench.chat_model, ModelOptions.parse(settings)).generate(
        iter(requests), lambda request, reply: replies.update({request.key: reply})
    )
    return [replies[request.key] for request in requests]


def _leads(replies: list[Reply]) -> dict[str, np.ndarray]:
    rows = np.array([reply.likelihoods for reply in replies])
    return {"each charge's lead": rows - rows.mean(1, keepdims=True)}
