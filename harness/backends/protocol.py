"""What every back end takes and gives."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

from harness.cases import Outcome
from harness.prompting.answers import AnswerForm
from harness.prompting.templates import Message


@dataclass(frozen=True, slots=True)
class Request:
    key: str
    """Its key in the reply store."""
    messages: list[Message]
    form: AnswerForm | None = None
    """Set under constrained decoding."""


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
    """Whether it was rejected for no known reason, so that a shorter prompt is worth a try."""


Deliver = Callable[[Request, Reply], None]


class Backend(Protocol):
    """Making one is cheap: it loads no weights and sends no prompt."""

    identity: dict[str, Any]
    """All that decides a reply besides the request. It never holds a key."""
    details: dict[str, Any]
    """What else a run should record."""

    def generate(self, requests: Iterator[Request], deliver: Deliver) -> None:
        """Deliver each reply as it arrives, in any order.

        Raises HarnessError if a request is left without one.
        """

    def close(self) -> None:
        """Free any weights, to make room for the next model."""
