"""What the two in-process back ends share."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any

from harness.backends.adapters import Pinned
from harness.backends.chat import ChatFormat, may_think
from harness.backends.options import ModelOptions
from harness.backends.protocol import Deliver, Reply, Request
from harness.errors import InputError
from harness.hub import chat_template

ANSWER_TOKENS = 512
THINKING_TOKENS = 8192
TOKEN_ARGUMENTS = ("token", "hf_token")


@dataclass(frozen=True)
class Budget:
    """The most tokens in a reply."""

    most: int
    is_elastic: bool = False
    """Whether it shrinks to half of a small context window."""

    @classmethod
    def of(cls, tokenizer: Pinned, options: ModelOptions) -> "Budget":
        if chosen := options.request_field.get("max_tokens", options.max_tokens):
            return cls(chosen)
        template = chat_template(tokenizer.name, tokenizer.revision, hub_token(options))
        if may_think(template, options):
            return cls(THINKING_TOKENS, is_elastic=True)
        return cls(ANSWER_TOKENS)

    def within(self, window: int) -> int:
        tokens = min(self.most, window // 2) if self.is_elastic else self.most
        if tokens >= window:
            raise InputError(
                f"A reply of {tokens} tokens leaves no room for a prompt in a context window of "
                f"{window}. Lower --max-tokens."
            )
        return tokens


def fitting_chunks(
    requests: Iterator[Request], deliver: Deliver, chat: ChatFormat, room: int, size: int
) -> Iterator[list[tuple[Request, list[int]]]]:
    """Requests with their tokens, `size` at a time. One longer than `room` is `too_long`."""
    while chunk := list(islice(requests, size)):
        fitting = []
        for request in chunk:
            if len(tokens := chat.encode(request)) > room:
                deliver(request, Reply("", "too_long"))
            else:
                fitting.append((request, tokens))
        if fitting:
            yield fitting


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


def hub_token(options: ModelOptions) -> Any:
    return next((options.engine_arg[k] for k in TOKEN_ARGUMENTS if k in options.engine_arg), None)


def public_arguments(arguments: dict[str, Any]) -> dict[str, Any]:
    """Engine arguments as a run may record them: without a hub token."""
    return {key: value for key, value in arguments.items() if key not in TOKEN_ARGUMENTS}
