"""The tokens, money and time that a run's answers took."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np

from harness.strategies.driver.answer import Answer

TOKENS = ("prompt_tokens", "completion_tokens", "cached_tokens", "reasoning_tokens")


class Usage:
    def __init__(self) -> None:
        self._tokens: Counter[str] = Counter()
        self._seconds = 0.0
        self._costs: list[float | None] = []
        self._latencies: list[float | None] = []
        self._is_timed = False

    def add(self, answer: Answer) -> None:
        replies = [exchange.reply for exchange in answer.sent]
        for reply in replies:
            counts = {kind: getattr(reply, kind) for kind in TOKENS}
            self._tokens.update({kind: n for kind, n in counts.items() if n is not None})
        self._seconds += answer.seconds + sum(reply.seconds for reply in replies)
        self._costs += [exchange.cost for exchange in answer.sent]
        self._latencies.append(_latency(answer))
        self._is_timed |= any(reply.latency is not None for reply in replies)

    def fields(self, is_priced: bool) -> dict[str, Any]:
        """A figure that is unknown for any case is left out, as the rest would mislead."""
        fields: dict[str, Any] = {kind: self._tokens.get(kind) for kind in TOKENS}
        fields["seconds"] = round(self._seconds, 1) if self._seconds else None
        if is_priced and None not in self._costs:
            total = sum(filter(None, self._costs))
            fields["cost_per_1000"] = round(1000 * total / len(self._latencies), 6)
        if self._is_timed and None not in self._latencies:
            median, slow = np.percentile(np.array(self._latencies), [50, 95]).round(3).tolist()
            fields |= {"latency_median": median, "latency_p95": slow}
        return fields


def _latency(answer: Answer) -> float | None:
    """Steps follow each other, while the requests of one step can go together."""
    replies = (exchange.reply for exchange in answer.sent)
    if any(reply.latency is None and reply.outcome == "answered" for reply in replies):
        return None
    slowest: dict[tuple[str, str], float] = defaultdict(float)
    for exchange in answer.exchanges:
        step = exchange.model, exchange.question.step
        slowest[step] = max(slowest[step], exchange.reply.latency or 0)
    abandoned = sum(exchange.reply.latency or 0 for exchange in answer.abandoned)
    return answer.seconds + abandoned + sum(slowest.values())
