"""`hf/`: a transformers model in this process."""

import warnings
from collections.abc import Iterator
from typing import Any

import torch

from harness.backends.adapters import Adapter, find_parts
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
from harness.backends.hf.engines import context_window, run_decoders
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
from harness.hub import loading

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
        self._parts = find_parts(name, options.revision, hub_token(options))
        self._budget = Budget.of(self._parts.tokenizer, options)
        self.reply_budget = self._budget.most
        self._batch_size = options.batch_size or (32 if self._device.type == "cuda" else 16)
        self._model: Any = None
        self.identity: dict[str, Any] = {
            "backend": "hf",
            **self._parts.identity,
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
        base, source = self._parts.base, self._parts.tokenizer
        with loading(self._name):
            from transformers import AutoModelForCausalLM, AutoTokenizer
            from transformers.utils.logging import disable_progress_bar

            disable_progress_bar()
            given = {k: v for k, v in self._options.engine_arg.items() if k in TOKENIZER_ARGUMENTS}
            tokenizer = AutoTokenizer.from_pretrained(source.name, **source.arguments, **given)
            self._chat = ChatFormat(self._name, tokenizer, self._options)
            self._encode_piece = piece_encoder(tokenizer)
            arguments = {"dtype": self.identity["dtype"], "device_map": self._device}
            model = AutoModelForCausalLM.from_pretrained(
                base.name, **(arguments | base.arguments | self._options.engine_arg)
            )
            if self._parts.adapter:
                model = self._merged(model, self._parts.adapter)
        window = self._options.context_window or context_window(model.config)
        self._max_tokens = self._budget.within(window)
        self._room = window - self._max_tokens
        stops = model.generation_config.eos_token_id
        self._stops = {tokenizer.eos_token_id, *(stops if isinstance(stops, list) else [stops])}
        self._model = model

    def _merged(self, model: Any, adapter: Adapter) -> Any:
        """With the adapter added into its weights, it is a plain model to both engines."""
        from peft import PeftModel

        folder = adapter.fetch(hub_token(self._options))
        with warnings.catch_warnings():
            # peft would go on, and the base model's replies would pass for the adapter's.
            warnings.filterwarnings("error", ".*missing adapter keys")
            return PeftModel.from_pretrained(model, folder, torch_device="cpu").merge_and_unload()

    def _run(self, pending: dict[str, tuple[Request, Tokens]], deliver: Deliver) -> None:
        """Answer the pending requests, removing each as it is delivered."""
        jobs = []
        for request, prompt in list(pending.values()):
            decoder = self._decoder(request, prompt)
            if decoder.reply:  # the form left nothing to choose
                deliver(pending.pop(request.key)[0], decoder.reply)
            else:
                jobs.append((request.key, decoder))
        on_one_device = "device_map" not in self._options.engine_arg
        decoders = [decoder for _, decoder in jobs]
        for row in run_decoders(self._model, decoders, self._batch_size, on_one_device):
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
