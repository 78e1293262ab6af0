"""`transcript.jsonl`: for each case, what was sent and what came back."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from harness.cases import Prediction
from harness.files import digest

if TYPE_CHECKING:
    from harness.backends.asking import Exchange
    from harness.strategies.driver.answer import Answer


@dataclass(frozen=True)
class CaseRecord:
    """A line of the file."""

    id: str
    messages: list[dict[str, str]]
    """The first prompt."""
    demonstrations: list[str]
    """Ids in the training split."""
    reply: str | None
    """The text that was read, or the charges as JSON where no single text gave them."""
    candidates: list[str] = field(default_factory=list)
    steps: list[dict[str, Any]] = field(default_factory=list)
    """Every request, where there were several."""
    events: list[str] = field(default_factory=list)


def texts_hash(reply: str | None, exchanged: Sequence[str]) -> str | None:
    """What tells one case's replies from others, if it has any."""
    return digest([reply, *sorted(exchanged)]) if reply is not None or exchanged else None


def charges_in_place_of_reply(prediction: Prediction) -> str:
    given = {
        name or "charges": [*charges, *prediction.off_list.get(name, ())]
        for name, charges in prediction.charges.items()
    }
    return json.dumps(given, ensure_ascii=False)


def transcript_line(answer: "Answer") -> str:
    prediction = answer.prediction
    reply = charges_in_place_of_reply(prediction) if answer.reply is None else answer.reply
    line: dict[str, Any] = {
        "id": prediction.id,
        "messages": answer.exchanges[0].question.messages if answer.exchanges else [],
        "demonstrations": answer.demonstrations,
        "reply": reply,
        "outcome": prediction.outcome,
    }
    optional: dict[str, Any] = {"candidates": answer.candidates, "events": sorted(answer.events)}
    if [exchange.reply.text for exchange in answer.sent] != [reply]:
        abandoned = [_step(exchange) | {"abandoned": True} for exchange in answer.abandoned]
        optional["steps"] = [*abandoned, *map(_step, answer.exchanges)]
    line |= {key: value for key, value in optional.items() if value}
    return json.dumps(line, ensure_ascii=False) + "\n"


def _step(exchange: "Exchange") -> dict[str, Any]:
    question, reply = exchange.question, exchange.reply
    step: dict[str, Any] = {
        "step": question.step,
        "defendant": question.defendant,
        "model": exchange.model,
        "sample": question.draw[1] if question.draw else None,
        "messages": question.messages,
        "reply": reply.text,
        "outcome": reply.outcome,
    }
    if question.form and reply.likelihoods:
        step["likelihoods"] = list(zip(question.form.charges, reply.likelihoods, strict=True))
    return step
