"""`vllm/`: a vLLM engine in this process."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from harness.backends.adapters import Parts, find_parts
from harness.backends.chat import ChatFormat, template_fields
from harness.backends.local import (
    Budget,
    fitting_chunks,
    hub_token,
    piece_encoder,
    public_arguments,
)
from harness.backends.options import ModelOptions
from harness.backends.protocol import Deliver, Reply, Request
from harness.backends.ranking import ChargeTree
from harness.backends.rounds import InRounds
from harness.errors import HarnessError, InputError, one_line
from harness.hub import loading

# The engine returns a chunk whole, so this is the most that a crash can lose.
REQUESTS_PER_CHUNK = 512
MOST_SCORED_TOKENS = 256  # vLLM's limit on `logprob_token_ids`
LORA_RANKS = (8, 16, 32, 64, 128, 256, 320, 512)  # what `max_lora_rank` may be
ABORTED = "vLLM aborted a request. The same command asks for it again."


class VllmBackend(InRounds):
    cases_at_once = 4 * REQUESTS_PER_CHUNK

    def __init__(self, name: str, options: ModelOptions) -> None:
        super().__init__()
        if options.engine_arg.get("data_parallel_size", 1) != 1:
            raise InputError(
                "vLLM has data parallelism only as a server. Start `vllm serve` with "
                f"--data-parallel-size, then use --model openai/{name} --base-url URL."
            )
        options.check_one_reply()
        self._name = name
        self._options = options
        self._engine: Any = None
        self._adapter_request: Any = None
        self._parts = find_parts(name, options.revision, hub_token(options))
        self._budget = Budget.of(self._parts.tokenizer, options)
        self.reply_budget = self._budget.most
        self._max_tokens = self._budget.most
        chosen = {
            **self._parts.base.arguments,
            **_adapter_arguments(self._parts),
            "dtype": options.dtype,
            "max_model_len": options.context_window,
        }
        self.engine_arguments = {k: v for k, v in chosen.items() if v} | options.engine_arg
        self._sampling: dict[str, Any] = {
            "temperature": 1.0 if options.temperature is None else options.temperature,
            "max_tokens": self._budget.most,
        } | {k: v for k, v in options.request_field.items() if k != "chat_template_kwargs"}
        self.identity = {
            "backend": "vllm",
            **self._parts.identity,
            "sampling": self._sampling,
            "chat_template_kwargs": template_fields(options),
            "engine_args": public_arguments(self.engine_arguments),
        }
        self.details: dict[str, Any] = {}
        self.is_random = bool(self._sampling["temperature"]) and "seed" not in self._sampling

    def sampling_params(self, request: Request) -> Any:
        from vllm.sampling_params import SamplingParams, StructuredOutputsParams

        schema = request.form and StructuredOutputsParams(json=request.form.schema())
        sampling = self._sampling | {"max_tokens": self._max_tokens}
        if request.greedy:
            sampling = sampling | {"temperature": 0.0}
        elif self.is_random:
            sampling = sampling | {"seed": request.seed}
        try:
            return SamplingParams(**sampling, structured_outputs=schema)
        except Exception as error:  # vLLM's validation errors are no ValueErrors
            raise InputError(f"vLLM rejects a --request-field: {error}") from None

    def generate(self, requests: Iterator[Request], deliver: Deliver) -> None:
        if self._engine is None:
            self._load()
        # Tokens are counted here because one over-long prompt would fail its whole chunk.
        for chunk in fitting_chunks(requests, deliver, self._chat, self._room, REQUESTS_PER_CHUNK):
            self._write([pair for pair in chunk if not pair[0].ranks], deliver)
            for request, prompt in chunk:
                if request.ranks and request.form:
                    tree = ChargeTree(prompt, request.form, self._encode_piece)
                    deliver(request, self._rank(tree))

    def _write(self, chunk: list[tuple[Request, list[int]]], deliver: Deliver) -> None:
        outputs = self._run([(tokens, self.sampling_params(request)) for request, tokens in chunk])
        replies = [_reply(output, self._chat) for output in outputs]
        for (request, _), reply in zip(chunk, replies, strict=True):
            if reply:
                deliver(request, reply)
        if not all(replies):
            raise HarnessError(ABORTED)

    def _rank(self, tree: ChargeTree) -> Reply:
        """One token from each node of the tree. Prompt log probabilities would bypass the cache."""
        from vllm.sampling_params import SamplingParams

        nodes = [
            (path, tokens[start : start + MOST_SCORED_TOKENS])
            for path, tokens in tree.branches.items()
            for start in range(0, len(tokens), MOST_SCORED_TOKENS)
        ]
        jobs = [
            ([*tree.stem, *path], SamplingParams(max_tokens=1, logprob_token_ids=tokens))
            for path, tokens in nodes
        ]
        found: dict[tuple[int, ...], dict[int, float]] = {path: {} for path in tree.branches}
        outputs = chain(self._run(jobs[:1]), self._run(jobs[1:]))  # the first caches the stem
        for (path, tokens), output in zip(nodes, outputs, strict=True):
            if not (steps := output.outputs[0].logprobs):
                raise HarnessError(ABORTED)
            found[path] |= {token: steps[0][token].logprob for token in tokens}
        return tree.reply(found)

    def _run(self, jobs: list[tuple[list[int], Any]]) -> list[Any]:
        prompts = [{"prompt_token_ids": tokens} for tokens, _ in jobs]
        params = [params for _, params in jobs]
        try:
            return jobs and self._engine.generate(
                prompts, params, use_tqdm=False, lora_request=self._adapter_request
            )
        except Exception as error:
            raise HarnessError(f"vLLM failed. {one_line(error)}") from None

    def unload(self) -> None:
        self._engine = None  # its finalizers stop the workers

    def _load(self) -> None:
        with loading(self._name):
            engine = self._start()
            tokenizer = engine.get_tokenizer()
            self._chat = ChatFormat(self._name, tokenizer, self._options)
        self._encode_piece = piece_encoder(tokenizer)
        window = engine.model_config.max_model_len
        self._max_tokens = self._budget.within(window)
        self._room = window - self._max_tokens
        self._engine = engine

    def _start(self) -> Any:
        try:
            import torch
            from vllm import LLM
        except ImportError as error:
            raise InputError(
                'vllm/ needs the vllm extra: pip install ".[vllm]". hf/ runs the same models '
                f"without it. {one_line(error)}"
            ) from None
        if adapter := self._parts.adapter:
            from vllm.lora.request import LoRARequest

            folder = adapter.fetch(hub_token(self._options))
            self._adapter_request = LoRARequest(adapter.name, 1, folder)
        try:
            engine = LLM(model=self._parts.base.name, **self.engine_arguments)
        except Exception as error:
            raise HarnessError(
                f"vLLM did not start. It needs a GPU; check any --engine-arg too. {one_line(error)}"
            ) from None
        self.details["dtype"] = str(engine.model_config.dtype)
        if torch.cuda.is_available():
            self.details["device"] = torch.cuda.get_device_name()
        return engine


def _adapter_arguments(parts: Parts) -> dict[str, Any]:
    if not (adapter := parts.adapter):
        return {}
    rank = next((rank for rank in LORA_RANKS if rank >= adapter.rank), adapter.rank)
    arguments = {"enable_lora": True, "max_lora_rank": rank}
    if parts.tokenizer == parts.base:
        return arguments
    revision = parts.tokenizer.arguments.get("revision")
    return arguments | {"tokenizer": parts.tokenizer.name, "tokenizer_revision": revision}


def _reply(output: Any, chat: ChatFormat) -> Reply | None:
    (completion, *_) = output.outputs
    if completion.finish_reason not in ("stop", "length", "repetition"):
        return None
    return Reply(
        chat.marked(completion.text, list(completion.token_ids)),
        "answered" if completion.finish_reason == "stop" else "cut_off",
        len(output.prompt_token_ids),
        len(completion.token_ids),
    )
