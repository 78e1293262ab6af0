"""What every back end takes and gives."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Protocol

from harness.cases import Outcome
from harness.errors import HarnessError
from harness.prompting.answers import AnswerForm
from harness.prompting.templates import Message

if TYPE_CHECKING:
    from harness.backends.money import Account

HARMLESS_TEXT = "Reply briefly."
TOKENS_PER_MESSAGE = 50
"""Room for what a chat template adds."""


def size_of(messages: list[Message]) -> int:
    """In bytes, which track tokens across languages better than characters do."""
    return sum(len(message["content"].encode(errors="replace")) for message in messages)


def most_tokens(messages: list[Message], form: AnswerForm | None = None) -> int:
    """No token is shorter than a byte. A service may bill the schema as part of the prompt."""
    schema = json.dumps(form.schema(), ensure_ascii=False).encode(errors="replace") if form else b""
    return size_of(messages) + len(schema) + TOKENS_PER_MESSAGE * len(messages)


@dataclass(frozen=True, slots=True)
class Request:
    key: str
    """Its key in the reply store."""
    messages: list[Message]
    form: AnswerForm | None = None
    """Set under constrained decoding, and for ranking."""
    ranks: bool = False
    """Whether it asks for the likelihood of each charge as the form's first answer."""
    greedy: bool = False
    """Whether a model in this process should ignore the temperature."""

    @property
    def seed(self) -> int:
        """Draws its tokens, so that a sample does not depend on its batch."""
        return int(self.key[:15], 16)

    @property
    def size(self) -> int:
        return size_of(self.messages)

    def harmless(self) -> "Request":
        """The same settings and roles, without the case."""
        return replace(self, messages=[m | {"content": HARMLESS_TEXT} for m in self.messages])


@dataclass(frozen=True)
class Reply:
    """The model's text, or how the case itself kept the model from answering."""

    text: str
    outcome: Outcome = "answered"
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    seconds: float = 0.0
    """Its share of the wall time of the run that asked for it."""
    may_be_too_long: bool = False
    """Whether it was rejected for no known reason. A shorter prompt is worth a try, and so is
    the next run: it is never kept."""
    model: str = ""
    """The name under which a server answered."""
    likelihoods: list[float] | None = None
    """For a request that ranks: each charge's log likelihood."""
    cached_tokens: int | None = None
    """Those of the prompt that the service had cached."""
    reasoning_tokens: int | None = None
    """Those of the completion that were hidden reasoning."""
    latency: float | None = None
    """Seconds from sending the attempt that got it, for a server that was asked directly."""
    is_batched: bool = False
    """Whether it came through the batch API."""

    @property
    def is_counted(self) -> bool:
        return self.prompt_tokens is not None and self.completion_tokens is not None

    @property
    def is_rejection(self) -> bool:
        """Whether a service turned the request down for what it holds."""
        return self.outcome == "filtered" or self.may_be_too_long

    @property
    def is_unexplained(self) -> bool:
        """Whether it failed for no known reason, so that the next run asks again."""
        return self.may_be_too_long or self.outcome == "unreadable"


Deliver = Callable[[Request, Reply], None]


class GivenUp(HarnessError):
    """One request kept failing. Others may still succeed."""


class Backend(Protocol):
    """Making one is cheap: it loads no weights and sends no prompt."""

    identity: dict[str, Any]
    """All that decides a reply besides the request. It never holds a key."""
    details: dict[str, Any]
    """What else a run should record."""
    cases_at_once: int
    """How many cases must be under way to keep it busy."""
    is_random: bool
    """Whether it may answer one request differently each time."""
    reply_budget: int | None
    """The most tokens in a reply, if it sets a limit."""
    is_batched: bool
    """Whether it sends through a batch API, at a lower price."""
    account: "Account"
    """It charges all that it sends here, and sends nothing once that has reached its cap."""

    async def send(self, request: Request, deliver: Deliver) -> None:
        """Deliver the reply the moment that it arrives, or raise HarnessError."""

    def trusts(self, stored: Reply) -> bool:
        """False for a reply that it now knows to be the service's failure."""

    async def close(self) -> None:
        """Free any connections or weights. A later request gets them anew."""
