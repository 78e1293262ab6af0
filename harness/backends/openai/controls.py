"""Control requests, which show whether a rejection lies with its case or with the service."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from harness.backends.openai.dialect import Dialect
from harness.backends.openai.failures import Failure, Passing, Rejected, Result
from harness.backends.protocol import Reply, Request

SILENT_CONTROLS = 3
"""So many empty replies to harmless text, before any full one, are no accident."""


@dataclass(frozen=True)
class _Witness:
    request: Request
    sent_at: float


class Controls:
    def __init__(self, send: Callable[[Request, Dialect], Awaitable[Result]]) -> None:
        self.dialect = Dialect()
        self.answered = 0
        self._send = send
        self._lock = asyncio.Lock()
        self._total_size = 0
        self._silences = 0
        self._witnesses: dict[bool, _Witness] = {}
        """A recent request that passed: one with an answer form, and one without."""

    def passed(self, request: Request, sent_at: float) -> None:
        self.answered += 1
        self._total_size += (size := request.size)
        # A failing service may still take short text.
        if not self.has_witness(request) or 2 * size >= self._total_size / self.answered:
            self._witnesses[bool(request.form)] = _Witness(request, sent_at)

    def has_witness(self, request: Request) -> bool:
        """Whether these settings are known to pass."""
        return bool(request.form) in self._witnesses

    async def check(self, request: Request, since: float) -> Failure | None:
        """None if another request like it has passed since then. `Rejected` blames the settings."""
        async with self._lock:
            witness = self._witnesses.get(bool(request.form))
            if witness and witness.sent_at > since:
                return None
            control, sent_at = witness.request if witness else request.harmless(), time.monotonic()
            result = await (self._send(control, self.dialect) if witness else self._search(control))
            if isinstance(result, Reply) and not result.is_rejection:
                self._witnesses[bool(request.form)] = _Witness(control, sent_at)
                return None
            if isinstance(result, Reply):
                return Passing("a content filter that stops text which is harmless or has passed")
            if isinstance(result, Rejected) and self._may_pass(request, result):
                return Passing(result.message)
            return result

    def _may_pass(self, request: Request, rejection: Rejected) -> bool:
        if rejection.is_forbidden:
            return False
        if self.has_witness(request) or rejection.outcome == "filtered":
            return True
        if rejection.outcome == "unreadable":
            self._silences += 1
            return self._silences < SILENT_CONTROLS
        return False

    async def _search(self, request: Request) -> Result:
        """Send it in one dialect after another, and keep the first that passes."""
        rejections = []
        waiting = list(self.dialect.alternatives(request))
        while waiting:
            result = await self._send(request, dialect := waiting.pop(0))
            if isinstance(result, Reply):
                self.dialect = dialect
            if not (isinstance(result, Rejected) and result.outcome == "refused"):
                return result
            rejections.append(result)
            if (plainer := dialect.without_named(result.message)) != dialect:
                waiting.insert(0, plainer)
        return rejections[0]
