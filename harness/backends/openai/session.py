"""Asking a server: concurrent, retried, and stopped once it cannot succeed."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from harness.backends.openai.billing import Billing
from harness.backends.openai.connection import Connection
from harness.backends.openai.controls import Controls
from harness.backends.openai.dialect import Dialect
from harness.backends.openai.endpoint import Endpoint
from harness.backends.openai.failures import Doomed, Passing, Rejected, Result
from harness.backends.openai.pacing import ERROR_ATTEMPTS, Limiter, wait_before_retry
from harness.backends.openai.remedies import remedy
from harness.backends.openai.window import WindowWatch
from harness.backends.options import ModelOptions
from harness.backends.protocol import GivenUp, Reply, Request
from harness.errors import HarnessError

# This many requests given up with no success between them mean that the service is down.
GIVEN_UP_IN_A_ROW = 12
FIRST_CONNECTION_ATTEMPTS = 3
REJECTIONS = 3
"""How often a request is rejected, while others pass, before its case takes the blame."""
REJECTIONS_IF_ERRATIC = ERROR_ATTEMPTS - 1
ERRORS_BEFORE_STREAMING = 3
MOST_RESCUED = 0.1
"""Once this share of the replies came only as streams, every request asks for one."""
INCOMPLETE = (
    "The run is incomplete and gets no row. The same command asks only for what is missing."
)


@dataclass
class _History:
    """How one request has fared."""

    failures: list[Passing] = field(default_factory=list)
    rejected_at: list[float] = field(default_factory=list)
    trial: Dialect | None = None
    """Set while it tries a stream, which keeps a gateway from hanging up on a long reply."""
    may_stream: bool = True


class Session:
    def __init__(
        self, endpoint: Endpoint, fields: dict[str, Any], options: ModelOptions, billing: Billing
    ) -> None:
        self._account = billing.account
        self._endpoint = endpoint
        self._fields = fields
        self._options = options
        self.connection = Connection(endpoint, options.timeout, billing)
        self._limiter = Limiter(options.concurrency)
        self._controls = Controls(self._attempt)
        # A probe decides on a reply that is already paid for, so it goes out even past the cap.
        self.window = WindowWatch(
            lambda request: self._attempt(request, self._controls.dialect, is_capped=False)
        )
        self._stopped = asyncio.Event()
        self._cause_of_stop = ""
        self._in_a_row = 0
        self._rescued = 0
        self._reached = False
        self._is_erratic = False
        """Whether a rejected request has passed unchanged."""

    @property
    def dialect(self) -> Dialect:
        return self._controls.dialect

    async def close(self) -> None:
        await self.connection.close()

    async def answer(self, request: Request) -> Reply:
        """After a stop, what is in flight still gets its reply, which is paid for."""
        history = _History()
        while not isinstance(result := await self._try(request, history), Reply):
            if result:
                await self._wait(result, history)
        self._in_a_row = 0
        return result

    async def _try(self, request: Request, history: _History) -> Reply | Passing | None:
        """None means that it should be sent again at once, in another dialect."""
        dialect, sent_at = history.trial or self._controls.dialect, time.monotonic()
        result: Result | None = await self._attempt(request, dialect)
        if isinstance(result, Reply):
            if self._overruns(result, dialect):
                self._controls.dialect = replace(self._controls.dialect, has_old_budget=True)
                history.trial = None
                return None
            if not result.is_rejection:
                self._passed(request, sent_at, history)
            result = await self.window.check(request, result)
        elif isinstance(result, Rejected) and history.trial and result.outcome == "refused":
            plainer = dialect.without_named(result.message)
            history.may_stream = plainer != dialect
            history.trial = plainer if history.may_stream else None
            return None
        if isinstance(result, Rejected):
            result = await self._judge(request, result, dialect, history)
        if isinstance(result, Rejected):
            raise self._fatal(result.message, remedy(result, self._options.request_field))
        if isinstance(result, Doomed):
            raise self._fatal(result.message, result.remedy)
        return result

    def _overruns(self, reply: Reply, dialect: Dialect) -> bool:
        """Whether the server ignored the budget under its newer name, as Ollama does."""
        budget = self._fields.get("max_completion_tokens")
        if not isinstance(budget, int) or dialect.has_old_budget or "max_tokens" in self._fields:
            return False
        return reply.outcome == "answered" and (reply.completion_tokens or 0) > budget + 1

    def _passed(self, request: Request, sent_at: float, history: _History) -> None:
        self._controls.passed(request, sent_at)
        self._is_erratic |= bool(history.rejected_at)
        if history.trial:
            self._rescued += 1
            if self._rescued > MOST_RESCUED * self._controls.answered:
                self._controls.dialect = history.trial

    async def _judge(
        self, request: Request, rejection: Rejected, dialect: Dialect, history: _History
    ) -> Result | None:
        """A rejection is the case's own only if it recurs while other requests pass."""
        is_proven, is_overflow = (
            self._controls.has_witness(request),
            rejection.outcome == "too_long",
        )
        is_erratic = self._is_erratic or rejection.outcome == "unreadable"
        history.rejected_at.append(time.monotonic())
        left = (REJECTIONS_IF_ERRATIC if is_erratic else REJECTIONS) - len(history.rejected_at)
        needs_control = not is_proven or (left <= 1 and not is_overflow)
        if needs_control and (
            failure := await self._controls.check(request, history.rejected_at[0])
        ):
            history.rejected_at.clear()
            return failure
        if dialect not in (history.trial, self._controls.dialect):
            history.rejected_at.clear()
            return None
        return rejection.as_reply() if is_overflow or left <= 0 else Passing(rejection.message)

    async def _wait(self, failure: Passing, history: _History) -> None:
        history.failures.append(failure)
        count = len(history.failures)
        if not self._reached and count >= FIRST_CONNECTION_ATTEMPTS:
            raise self._fatal(failure.message, "Check that the server runs, and --base-url.")
        if (wait := wait_before_retry(history.failures)) is None:
            raise self._give_up(failure)
        dialect = self._controls.dialect
        is_stuck = count >= ERRORS_BEFORE_STREAMING and not failure.throttled
        may_stream = history.may_stream and not (dialect.streams or history.rejected_at)
        if history.trial and not failure.throttled:
            history.trial = None  # turn about, in case it is the streams that fail
        elif may_stream and (failure.may_be_idle or is_stuck):
            history.trial = replace(dialect, streams=True)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stopped.wait(), wait)

    def _fatal(self, message: str, remedy: str) -> HarnessError:
        if not self._stopped.is_set():
            self._cause_of_stop = f"{self._endpoint.url}: {message.rstrip('.')}. {remedy}"
            self._stopped.set()
        return HarnessError(self._cause_of_stop)

    def _give_up(self, failure: Passing) -> HarnessError:
        asked = f" (it asks to wait {failure.retry_after:.0f} s)" if failure.retry_after else ""
        message = f"kept failing, last with {failure.message.rstrip('.')}{asked}"
        advice = f"{failure.remedy} {INCOMPLETE}".lstrip()
        self._in_a_row += 1
        if self._in_a_row >= max(GIVEN_UP_IN_A_ROW, self._options.concurrency):
            return self._fatal(message, advice)
        return GivenUp(f"{self._endpoint.url} {message}. {advice}")

    async def _attempt(self, request: Request, dialect: Dialect, is_capped: bool = True) -> Result:
        """Send the request once, unless the session has stopped."""
        ticket = await self._limiter.enter()
        result = None
        try:
            if self._stopped.is_set():
                raise HarnessError(self._cause_of_stop)
            if is_capped:
                self._account.check()
            result = await self.connection.post(request, dialect.body(self._fields, request))
            if isinstance(result, Doomed) and result.may_be_throttling and self._controls.answered:
                result = Passing(result.message, throttled=True, remedy=result.remedy)
        finally:
            self._limiter.leave(ticket, isinstance(result, Passing) and result.throttled)
        self._reached |= not (isinstance(result, Passing) and result.unreachable)
        return result
