"""Sorting what a server sends into replies and the three kinds of failure."""

import json
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from harness.backends.protocol import Reply
from harness.cases import Outcome

OVERFLOW = re.compile(
    r"context[_ ](length|size|window)|maximum (model|prompt) length|prompt is too long"
    r"|input (is )?too long|input token count|too many (input )?tokens"
    r"|range of input length|max(imum)?[_ ](position|sequence length)",
    re.IGNORECASE,
)
FILTER = re.compile(
    r"content[_ ](filter|policy|management)|data_?inspection_?failed|content exists risk",
    re.IGNORECASE,
)
NO_CREDIT = re.compile(r"insufficient[_ ](quota|balance)|credit balance", re.IGNORECASE)
REMEDIES = {
    "temperature": "Add --temperature none.",
    "response_format": "Use --decode free.",
    "max_completion_tokens": "Change --max-tokens, or swap it for --request-field max_tokens=N.",
    "max_tokens": "Change --max-tokens.",
    "reasoning_effort": "Change --reasoning-effort, or leave it out.",
    "model": "Check the name in --model.",
}


@dataclass(frozen=True)
class Passing:
    """The service's own trouble. The same request may succeed later."""

    message: str
    throttled: bool = False
    retry_after: float | None = None
    unreachable: bool = False


@dataclass(frozen=True)
class Rejected:
    """A bad request, for no reason that shows whether the case or the settings are at fault."""

    message: str
    remedy: str


@dataclass(frozen=True)
class Doomed:
    """No request can succeed until the user acts."""

    message: str
    remedy: str


Result = Reply | Passing | Rejected | Doomed
Redact = Callable[[str], str]


class _Message(BaseModel):
    content: str | list[dict[str, Any]] | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message = _Message()
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


def read_completion(body: bytes, redact: Redact) -> Reply | Passing:
    try:
        completion = _Completion.model_validate(json.loads(body))
    except (ValueError, ValidationError, RecursionError):
        return Passing(f"no chat completion in {_message(body.decode(errors='replace'), redact)!r}")
    choice, usage = completion.choices[0], completion.usage or _Usage()
    content = choice.message.content
    if isinstance(content, list):
        content = "".join(str(part.get("text", "")) for part in content)
    outcome: Outcome = "answered"
    if choice.message.refusal:
        content, outcome = choice.message.refusal, "refused"
    elif choice.finish_reason in ("content_filter", "sensitive"):
        outcome = "filtered"
    elif choice.finish_reason in ("length", "repetition"):
        outcome = "cut_off"
    elif choice.finish_reason in ("error", "abort", "insufficient_system_resource") or not (
        content or usage.completion_tokens  # a model may reason, then say nothing
    ):
        return Passing(f"an empty or broken reply (finish reason: {choice.finish_reason})")
    return Reply(content or "", outcome, usage.prompt_tokens, usage.completion_tokens)


def read_error(status: int, headers: Mapping[str, str], body: str, redact: Redact) -> Result:
    message = f"HTTP {status}: {_message(body, redact)}"
    if status == 402 or NO_CREDIT.search(body):
        return Doomed(message, "Add credit to the account.")
    if status in (408, 409, 429) or status >= 500:
        return Passing(message, status in (429, 503, 529), _retry_after(headers))
    if status == 413 or OVERFLOW.search(body):
        return Reply(message, "too_long")
    if FILTER.search(body):
        return Reply(message, "filtered")
    if status in (401, 403):
        return Doomed(message, "Check the key, and that --api-key-env names its variable.")
    if status in (400, 422):
        remedies = (remedy for word, remedy in REMEDIES.items() if word in message)
        return Rejected(message, next(remedies, "Check --request-field and the template's roles."))
    return Doomed(message, "Check the name in --model, and --base-url, which often ends in /v1.")


def _message(body: str, redact: Redact) -> str:
    try:
        found = json.loads(body)
    except (ValueError, RecursionError):
        found = body
    for key in ("error", "detail", "message"):
        if isinstance(found, dict):
            found = found.get(key) or found
    return " ".join(redact(str(found)).split())[:500]


def _retry_after(headers: Mapping[str, str]) -> float | None:
    try:
        if "retry-after-ms" in headers:
            return float(headers["retry-after-ms"]) / 1000
        value = headers.get("retry-after", "")
        return (
            parsedate_to_datetime(value).timestamp() - time.time() if ":" in value else float(value)
        )
    except ValueError:
        return None
