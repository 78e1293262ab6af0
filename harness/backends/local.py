"""What the two in-process back ends share."""

import gc
import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from typing import Any

from jinja2 import TemplateError

from harness.backends.options import ModelOptions
from harness.backends.protocol import Deliver, Reply, Request
from harness.errors import InputError

DEFAULT_MAX_TOKENS = 512
ZERO_WIDTH_SPACE = "\u200b"


def fitting_chunks(
    requests: Iterator[Request], deliver: Deliver, encode: "ChatEncoder", room: int, size: int
) -> Iterator[list[tuple[Request, list[int]]]]:
    """Requests with their tokens, `size` at a time. One longer than `room` is `too_long`."""
    while chunk := list(islice(requests, size)):
        fitting = []
        for request in chunk:
            if len(tokens := encode(request)) > room:
                deliver(request, Reply("", "too_long"))
            else:
                fitting.append((request, tokens))
        if fitting:
            yield fitting


def template_fields(options: ModelOptions) -> dict[str, Any]:
    """The variables that the options pass to the model's chat template."""
    effort = {"reasoning_effort": options.reasoning_effort} if options.reasoning_effort else {}
    fields = options.request_field.get("chat_template_kwargs", {})
    if not isinstance(fields, dict):
        raise InputError('chat_template_kwargs takes a JSON object: {"enable_thinking": false}')
    return effort | fields


class ChatEncoder:
    """A request's tokens under the model's own chat template."""

    def __init__(self, model: str, tokenizer: Any, options: ModelOptions) -> None:
        if not tokenizer.chat_template:
            raise InputError(f'"{model}" has no chat template. Use its instruction-tuned version.')
        self._model = model
        self._tokenizer = tokenizer
        self._fields = template_fields(options)
        controls = [
            str(token) for token in tokenizer.added_tokens_decoder.values() if token.special
        ]
        self._control = re.compile("|".join(map(re.escape, controls)) or "(?!)")

    def __call__(self, request: Request) -> list[int]:
        messages = [
            message | {"content": self._control.sub(_as_text, message["content"])}
            for message in request.messages
        ]
        try:
            text = self._tokenizer.apply_chat_template(
                messages, add_generation_prompt=True, tokenize=False, **self._fields
            )
        except TemplateError as error:
            raise InputError(f"The chat template of {self._model} says: {error}") from None
        return self._tokenizer.encode(text, add_special_tokens=False)  # the template has any BOS


def piece_encoder(tokenizer: Any) -> Callable[[str], list[int]]:
    """Tokenizes the pieces of an `AnswerForm`."""

    @cache
    def encode(piece: str) -> list[int]:
        # Some tokenizers treat a text's start apart, so a later piece is read after a colon.
        lead = ":" if piece.startswith(" ") else ""
        lead_tokens, tokens = (
            tokenizer.encode(text, add_special_tokens=False) for text in (lead, lead + piece)
        )
        return tokens[len(lead_tokens) :]

    return encode


def _as_text(control: re.Match[str]) -> str:
    """Keep a control token that a case quotes from ending the turn."""
    return control[0][0] + ZERO_WIDTH_SPACE + control[0][1:]


def prompt_room(window: int, max_tokens: int) -> int:
    if max_tokens >= window:
        raise InputError(
            f"A reply of {max_tokens} tokens leaves no room for a prompt in a context window of "
            f"{window}. Lower --max-tokens."
        )
    return window - max_tokens


def public_arguments(arguments: dict[str, Any]) -> dict[str, Any]:
    """Engine arguments as a run may record them: without a hub token."""
    return {key: value for key, value in arguments.items() if key not in ("token", "hf_token")}


def free_memory() -> None:
    import torch

    gc.collect()
    torch.cuda.empty_cache()
