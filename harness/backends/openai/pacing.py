"""How many requests fly at once, and how long a failed one waits."""

import asyncio
import random
from collections import deque

from harness.backends.openai.failures import Passing

FIRST_WAIT = 0.25
LONGEST_WAIT = 20.0
LONGEST_RETRY_AFTER = 300.0
ERROR_ATTEMPTS = 7
THROTTLED_ATTEMPTS = 14
"""Enough to outlast a limit that is counted by the minute."""


def wait_before_retry(failures: list[Passing]) -> float | None:
    """Seconds to wait after a request's latest failure, or None to give it up."""
    latest = failures[-1]
    alike = sum(failure.throttled == latest.throttled for failure in failures)
    if alike >= (THROTTLED_ATTEMPTS if latest.throttled else ERROR_ATTEMPTS):
        return None
    if (asked := latest.retry_after or 0) > LONGEST_RETRY_AFTER:
        return None
    # A server that keeps asking for no wait must not use up the attempts.
    return max(min(FIRST_WAIT * 2 ** (alike - 1), LONGEST_WAIT) * random.uniform(0.6, 1), asked)


class Limiter:
    """A limit on requests in flight that falls under throttling and rises with each success."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._limit = float(most)
        self._flying = 0
        self._cuts = 0
        self._waiting: deque[asyncio.Future[None]] = deque()

    async def enter(self) -> int:
        """Wait for a place, and return a ticket for `leave`."""
        self._waiting.append(turn := asyncio.get_running_loop().create_future())
        self._admit()
        await turn
        return self._cuts

    def leave(self, ticket: int, throttled: bool) -> None:
        self._flying -= 1
        if not throttled:
            self._limit = min(self._most, self._limit + 0.25)
        elif ticket == self._cuts:  # one cut for all that were in flight together
            self._limit = max(1.0, self._limit * 0.6)
            self._cuts += 1
        self._admit()

    def _admit(self) -> None:
        while self._waiting and self._flying < int(self._limit):
            if not (turn := self._waiting.popleft()).cancelled():
                self._flying += 1
                turn.set_result(None)
