"""`hf/`: a transformers model in this process."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch

from harness.backends.hf.decoding import (
    ConstrainedDecoder,
    Decoder,
    FreeDecoder,
    Ranker,
    Tokens,
    likeliest,
    sampler,
)
from harness.backends.local import (
    DEFAULT_MAX_TOKENS,
    ChatEncoder,
    fitting_chunks,
    free_memory,
    piece_encoder,
    prompt_room,
    public_arguments,
    template_fields,
)
from harness.backends.options import ModelOptions
from harness.backends.protocol import Deliver, Request
from harness.backends.ranking import ChargeTree
from harness.backends.rounds import InRounds
from harness.errors import HarnessError, InputError
from harness.hardware import choose_device, describe, has_bfloat16
from harness.hub import loading, pin_revision

REQUESTS_PER_CHUNK = 2048


class TransformersBackend(InRounds):
    cases_at_once = REQUESTS_PER_CHUNK

    def __init__(self, name: str, options: ModelOptions) -> None:
        super().__init__()
        if unknown := set(options.request_field) - {"chat_template_kwargs"}:
            raise InputError(
                f"hf/ does not take the request field {min(unknown)}, only chat_template_kwargs."
            )
        self._name = name
        self._options = options
        self._device = choose_device(options.device)
        self._max_tokens = options.max_tokens or DEFAULT_MAX_TOKENS
        self._batch_size = options.batch_size or (32 if self._device.type == "cuda" else 16)
        self._model: Any = None
        self.identity = {
            "backend": "hf",
            "model": name,
            "revision": pin_revision(name, options.revision),
            "device": self._device.type,
            "dtype": options.dtype or ("bfloat16" if has_bfloat16(self._device) else "float32"),
            "max_tokens": self._max_tokens,
            "context_window": options.context_window,
            "chat_template_kwargs": template_fields(options),
            "engine_args": public_arguments(options.engine_arg),
        }
        self.is_random = bool(options.temperature)
        if self.is_random:
            self.identity["temperature"] = options.temperature
        self.details = {"device": describe(self._device), "batch_size": self._batch_size}

    def generate(self, requests: Iterator[Request], deliver: Deliver) -> None:
        if self._model is None:
            self._load()
        for chunk in fitting_chunks(
            requests, deliver, self._encode_chat, self._room, REQUESTS_PER_CHUNK
        ):
            pending = {request.key: (request, prompt) for request, prompt in chunk}
            while pending:
                try:
                    self._run(pending, deliver)
                except torch.OutOfMemoryError:
                    self._shrink_batch()

    async def close(self) -> None:
        if self._model is not None:
            self._model = None
            free_memory()

    def _load(self) -> None:
        with loading(self._name):
            from transformers import AutoModelForCausalLM, AutoTokenizer
            from transformers.utils.logging import disable_progress_bar

            disable_progress_bar()
            pinned = {} if Path(self._name).is_dir() else {"revision": self.identity["revision"]}
            self._tokenizer = AutoTokenizer.from_pretrained(self._name, **pinned)
            self._encode_chat = ChatEncoder(self._name, self._tokenizer, self._options)
            self._encode_piece = piece_encoder(self._tokenizer)
            arguments = {"dtype": self.identity["dtype"], "device_map": self._device, **pinned}
            model = AutoModelForCausalLM.from_pretrained(
                self._name, **(arguments | self._options.engine_arg)
            )
        trained_window = getattr(model.config.get_text_config(), "max_position_embeddings", None)
        window = self._options.context_window or trained_window or sys.maxsize
        self._room = prompt_room(window, self._max_tokens)
        stops = model.generation_config.eos_token_id
        self._stops = {
            self._tokenizer.eos_token_id,
            *(stops if isinstance(stops, list) else [stops]),
        }
        self._model = model

    def _run(self, pending: dict[str, tuple[Request, Tokens]], deliver: Deliver) -> None:
        """Answer the pending requests, removing each as it is delivered."""
        from harness.backends.hf import packed, padded

        jobs = []
        for request, prompt in list(pending.values()):
            decoder = self._decoder(request, prompt)
            if decoder.reply:  # the form left nothing to choose
                deliver(pending.pop(request.key)[0], decoder.reply)
            else:
                jobs.append((request.key, decoder))
        on_one_device = "device_map" not in self._options.engine_arg
        is_packed = on_one_device and packed.supports(self._model.config)
        engine = packed.generate_packed if is_packed else padded.generate_padded
        for row in engine(self._model, [decoder for _, decoder in jobs], self._batch_size):
            key, decoder = jobs[row]
            assert decoder.reply
            deliver(pending.pop(key)[0], decoder.reply)

    def _decoder(self, request: Request, prompt: Tokens) -> Decoder:
        temperature, form = self._options.temperature, request.form
        pick = (
            sampler(temperature, request.seed) if temperature and not request.greedy else likeliest
        )
        if not form:
            return FreeDecoder(prompt, self._max_tokens, self._stops, self._tokenizer, pick)
        if request.ranks:
            return Ranker(ChargeTree(prompt, form, self._encode_piece))
        return ConstrainedDecoder(prompt, self._max_tokens, form, self._encode_piece, pick)

    def _shrink_batch(self) -> None:
        if self._batch_size == 1:
            raise HarnessError(
                f"{self._name} runs out of memory on a single prompt. Lower --context-window, or "
                "spread the model over several GPUs with --engine-arg device_map=auto."
            ) from None
        self._batch_size = self.details["batch_size"] = self._batch_size // 2
