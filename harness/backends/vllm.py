"""`vllm/`: a vLLM engine in this process."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness.backends.local import (
    DEFAULT_MAX_TOKENS,
    ChatEncoder,
    fitting_chunks,
    free_memory,
    prompt_room,
    public_arguments,
    template_fields,
)
from harness.backends.options import ModelOptions
from harness.backends.protocol import Deliver, Reply, Request
from harness.errors import HarnessError, InputError
from harness.hub import pin_revision

# The engine returns a chunk whole, so this is the most that a crash can lose.
REQUESTS_PER_CHUNK = 512


class VllmBackend:
    def __init__(self, name: str, options: ModelOptions) -> None:
        if options.engine_arg.get("data_parallel_size", 1) != 1:
            raise InputError(
                "vLLM has data parallelism only as a server. Start `vllm serve` with "
                f"--data-parallel-size, then use --model openai/{name} --base-url URL."
            )
        self._name = name
        self._options = options
        self._engine: Any = None
        revision = pin_revision(name, options.revision)
        chosen = {
            "revision": None if Path(name).is_dir() else revision,
            "dtype": options.dtype,
            "max_model_len": options.context_window,
        }
        self.engine_arguments = {k: v for k, v in chosen.items() if v} | options.engine_arg
        self._sampling: dict[str, Any] = {
            "temperature": 1.0 if options.temperature is None else options.temperature,
            "max_tokens": options.max_tokens or DEFAULT_MAX_TOKENS,
        } | {k: v for k, v in options.request_field.items() if k != "chat_template_kwargs"}
        self.identity = {
            "backend": "vllm",
            "model": name,
            "revision": revision,
            "sampling": self._sampling,
            "chat_template_kwargs": template_fields(options),
            "engine_args": public_arguments(self.engine_arguments),
        }
        self.details: dict[str, Any] = {}

    def sampling_params(self, request: Request) -> Any:
        from vllm.sampling_params import SamplingParams, StructuredOutputsParams

        schema = request.form and StructuredOutputsParams(json=request.form.schema())
        try:
            return SamplingParams(**self._sampling, structured_outputs=schema)
        except Exception as error:  # vLLM's validation errors are no ValueErrors
            raise InputError(f"vLLM rejects a --request-field: {error}") from None

    def generate(self, requests: Iterator[Request], deliver: Deliver) -> None:
        if self._engine is None:
            self._engine = self._start()
        room = prompt_room(self._engine.model_config.max_model_len, self._sampling["max_tokens"])
        # Tokens are counted here because one over-long prompt would fail its whole chunk.
        encode = ChatEncoder(self._name, self._engine.get_tokenizer(), self._options)
        for chunk in fitting_chunks(requests, deliver, encode, room, REQUESTS_PER_CHUNK):
            prompts = [{"prompt_token_ids": tokens} for _, tokens in chunk]
            params = [self.sampling_params(request) for request, _ in chunk]
            try:
                outputs = self._engine.generate(prompts, params, use_tqdm=False)
            except Exception as error:
                raise HarnessError(f"vLLM failed: {error}") from None
            replies = list(map(_reply, outputs))
            for (request, _), reply in zip(chunk, replies, strict=True):
                if reply:
                    deliver(request, reply)
            if not all(replies):
                raise HarnessError("vLLM aborted a request. The same command asks for it again.")

    def close(self) -> None:
        if self._engine is not None:
            self._engine = None  # its finalizers stop the workers
            free_memory()

    def _start(self) -> Any:
        try:
            import torch
            from vllm import LLM
        except ImportError:
            raise InputError(
                'vllm/ needs the vllm extra: pip install ".[vllm]". hf/ runs the same models '
                "without it."
            ) from None
        try:
            engine = LLM(model=self._name, **self.engine_arguments)
        except Exception as error:
            raise HarnessError(
                f"vLLM did not start: {error} It needs a GPU; check any --engine-arg too."
            ) from None
        self.details["dtype"] = str(engine.model_config.dtype)
        if torch.cuda.is_available():
            self.details["device"] = torch.cuda.get_device_name()
        return engine


def _reply(output: Any) -> Reply | None:
    (completion, *_) = output.outputs
    if completion.finish_reason not in ("stop", "length", "repetition"):
        return None
    return Reply(
        completion.text,
        "answered" if completion.finish_reason == "stop" else "cut_off",
        len(output.prompt_token_ids),
        len(completion.token_ids),
    )
