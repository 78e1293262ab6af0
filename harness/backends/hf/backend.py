"""`hf/`: a transformers model in this process."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch

from harness.backends.chat import ChatFormat, template_fields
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
    ANSWER_TOKENS,
    Budget,
    fitting_chunks,
    hub_token,
    piece_encoder,
    public_arguments,
)
from harness.backends.options import ModelOptions
from harness.backends.protocol import Deliver, Request
from harness.backends.ranking import ChargeTree
from harness.backends.rounds import InRounds
from harness.errors import HarnessError, InputError
from harness.hardware import choose_device, describe, generation_dtype
from harness.hub import loading, pin_revision

REQUESTS_PER_CHUNK = 2048
TOKENIZER_ARGUMENTS = ("token", "trust_remote_code", "cache_dir", "local_files_only", "subfolder")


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
        revision = pin_revision(name, options.revision, hub_token(options))
        self._budget = Budget.of(name, revision, options)
        self.reply_budget = self._budget.most
        self._batch_size = options.batch_size or (32 if self._device.type == "cuda" else 16)
        self._model: Any = None
        self.identity = {
            "backend": "hf",
            "model": name,
            "revision": revision,
            "device": self._device.type,
            "dtype": options.dtype or generation_dtype(self._device),
            "max_tokens": self._budget.most,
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
        for chunk in fitting_chunks(requests, deliver, self._chat, self._room, REQUESTS_PER_CHUNK):
            pending = {request.key: (request, prompt) for request, prompt in chunk}
            while pending:
                try:
                    self._run(pending, deliver)
                except torch.OutOfMemoryError:
                    self._shrink_batch()

    def unload(self) -> None:
        self._model = None

    def _load(self) -> None:
        with loading(self._name):
            from transformers import AutoModelForCausalLM, AutoTokenizer
            from transformers.utils.logging import disable_progress_bar

            disable_progress_bar()
            pinned = {} if Path(self._name).is_dir() else {"revision": self.identity["revision"]}
            given = {k: v for k, v in self._options.engine_arg.items() if k in TOKENIZER_ARGUMENTS}
            tokenizer = AutoTokenizer.from_pretrained(self._name, **pinned, **given)
            self._chat = ChatFormat(self._name, tokenizer, self._options)
            self._encode_piece = piece_encoder(tokenizer)
            arguments = {"dtype": self.identity["dtype"], "device_map": self._device, **pinned}
            model = AutoModelForCausalLM.from_pretrained(
                self._name, **(arguments | self._options.engine_arg)
            )
        trained_window = getattr(model.config.get_text_config(), "max_position_embeddings", None)
        window = self._options.context_window or trained_window or sys.maxsize
        self._max_tokens = self._budget.within(window)
        self._room = window - self._max_tokens
        stops = model.generation_config.eos_token_id
        self._stops = {tokenizer.eos_token_id, *(stops if isinstance(stops, list) else [stops])}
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
            return FreeDecoder(prompt, self._max_tokens, self._stops, self._chat.decode, pick)
        if request.ranks:
            return Ranker(ChargeTree(prompt, form, self._encode_piece))
        # A form leaves no room to think, and a cache is set aside for the whole budget.
        tokens = min(self._max_tokens, self._options.max_tokens or ANSWER_TOKENS)
        return ConstrainedDecoder(prompt, tokens, form, self._encode_piece, pick)

    def _shrink_batch(self) -> None:
        if self._batch_size == 1:
            raise HarnessError(
                f"{self._name} runs out of memory on a single prompt. Lower --context-window, or "
                "spread the model over several GPUs with --engine-arg device_map=auto."
            ) from None
        self._batch_size = self.details["batch_size"] = self._batch_size // 2
