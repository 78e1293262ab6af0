"""Reading what comes with HTTP 200: a completion, whole or streamed, or a failure after all."""

import json
import re
from dataclasses import replace
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from harness.backends.openai.failures import (
    FILTER,
    OVERFLOW,
    Failure,
    Passing,
    Redact,
    Rejected,
    Result,
    parsed,
    read_error,
    summary,
)
from harness.backends.protocol import Reply
from harness.cases import Outcome

# Finish reasons. One of no known kind is never taken for a finished reply.
FINISHED = re.compile(r"^$|^(stop|eos|eot|end|complete|finish|done|normal|success)|_calls?$")
CUT_OFF = re.compile(r"length|max.*token|token.*limit|repetition")
BROKEN = re.compile(r"error|abort|insufficient|cancel|timeout|interrupt")
EVENT = re.compile(rb"^data:(.*)", re.MULTILINE)


class _Message(BaseModel):
    content: str | list[dict[str, Any]] | None = None
    refusal: str | None = None
    reasoning: Any = None
    reasoning_content: Any = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "".join(str(part.get("text", "")) for part in self.content)
        return self.content or ""

    @property
    def has_reasoning(self) -> bool:
        return bool(self.reasoning or self.reasoning_content)


class _Choice(BaseModel):
    message: _Message | None = None
    delta: _Message | None = None
    finish_reason: str | None = None
    error: Any = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: Any = None
    prompt_tokens_details: Any = None
    completion_tokens_details: Any = None

    def counted(self, reply: Reply) -> Reply:
        completion = self.completion_tokens
        if completion is not None and self.prompt_tokens and isinstance(self.total_tokens, int):
            # Hidden reasoning is billed even where only the total counts it.
            completion = max(completion, self.total_tokens - self.prompt_tokens)
        return replace(
            reply,
            prompt_tokens=self.prompt_tokens,
            completion_tokens=completion,
            cached_tokens=_detail(self.prompt_tokens_details, "cached_tokens"),
            reasoning_tokens=_detail(self.completion_tokens_details, "reasoning_tokens"),
        )


def _detail(details: Any, name: str) -> int | None:
    """Odd details are no reason to lose a reply."""
    count = details.get(name) if isinstance(details, dict) else None
    return count if isinstance(count, int) else None


class _Completion(BaseModel):
    """A whole one, or one event of a stream."""

    choices: list[_Choice] | None = Field(default_factory=list)
    usage: _Usage | None = None
    model: str | None = None
    error: Any = None


def read_completion(body: bytes, redact: Redact) -> Result:
    completion, events = _parse(body)
    choice = completion.choices[0] if completion.choices else None
    if error := completion.error or (choice and choice.error):
        return read_enclosed_error(error, redact)
    if not choice:
        shown = summary(parsed(body.decode(errors="replace")), redact)
        message = f"no chat completion in {shown!r}"
        # Azure lists the results of its filter whatever they are.
        is_blocked = FILTER.search(shown) and "filter_results" not in shown
        return Rejected(message, "filtered") if is_blocked else Passing(message)
    if events and not choice.finish_reason and b"[DONE]" not in events:
        return Passing("a stream that ended early")
    return _read_choice(choice, completion.usage or _Usage(), completion.model or "")


def read_usage(body: bytes) -> Reply | None:
    """The counts of a body that gave no reply, or None if no model worked on it."""
    completion, _ = _parse(body)
    if not (completion.usage or completion.choices):
        return None
    return (completion.usage or _Usage()).counted(Reply(""))


def _parse(body: bytes) -> tuple[_Completion, list[bytes]]:
    """The body itself shows whether it is a stream, as some servers ignore what was asked."""
    events = [] if body.lstrip()[:1] == b"{" else [data.strip() for data in EVENT.findall(body)]
    try:
        return _joined(events) if events else _Completion.model_validate(json.loads(body)), events
    except (ValueError, ValidationError, RecursionError):
        return _Completion(), events


def _joined(events: list[bytes]) -> _Completion:
    whole, choice, message = _Completion(), _Choice(), _Message()
    texts, refusals = [], []
    for event in events:
        if event in (b"", b"[DONE]"):
            continue
        chunk = _Completion.model_validate(json.loads(event))
        whole.usage, whole.model = chunk.usage or whole.usage, whole.model or chunk.model
        whole.error = whole.error or chunk.error
        for part in (chunk.choices or [])[:1]:
            choice.finish_reason = part.finish_reason or choice.finish_reason
            choice.error = choice.error or part.error
            if delta := part.delta or part.message:
                texts.append(delta.text)
                refusals.append(delta.refusal or "")
                message.reasoning = message.reasoning or delta.has_reasoning
    message.content, message.refusal = "".join(texts), "".join(refusals)
    choice.message, whole.choices = message, [choice]
    return whole


def read_enclosed_error(error: Any, redact: Redact) -> Failure:
    """A gateway that has already sent its status puts the real one in the body."""
    code = error.get("code") if isinstance(error, dict) else None
    body = json.dumps({"error": error})
    if re.fullmatch(r"[45]\d\d", str(code)):
        return read_error(int(str(code)), {}, body, redact)
    failure = read_error(400, {}, body, redact)
    message = f"an error in the reply: {summary(error, redact)}"
    if isinstance(failure, Rejected) and not failure.is_known:
        return Passing(message)
    return replace(failure, message=message)


def _read_choice(choice: _Choice, usage: _Usage, model: str) -> Result:
    message, reason = choice.message or _Message(), (choice.finish_reason or "").lower()

    def reply(text: str, outcome: Outcome) -> Reply:
        return usage.counted(Reply(text, outcome, model=model))

    if message.refusal:
        return reply(message.refusal, "refused")
    if not FINISHED.search(reason):
        if FILTER.search(reason):
            return reply(message.text, "filtered")
        if OVERFLOW.search(reason):
            return Rejected(f"finish reason {reason}", "too_long", is_known=True)
        if CUT_OFF.search(reason):
            return reply(message.text, "cut_off")
        if BROKEN.search(reason):
            return Passing(f"a broken reply (finish reason {reason})")
        return Rejected(f"a reply with the unknown finish reason {reason[:80]!r}", "unreadable")
    if message.text.strip():
        return reply(message.text, "answered")
    if message.has_reasoning:
        return Rejected("a reply with text only in its reasoning, and no content", "unreadable")
    if usage.completion_tokens:  # a model may reason, then say nothing
        return Rejected("a reply with counted tokens and no content", "unreadable")
    return Passing("an empty reply")
