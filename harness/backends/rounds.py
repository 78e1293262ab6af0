"""Gathering the requests that wait for a model in this process into rounds."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Iterator

from harness.backends.loop import on_calling_thread
from harness.backends.protocol import Deliver, Reply, Request

# A strategy that nests tasks needs a turn of the loop for each level to reach its request.
QUIET_TURNS = 10


class InRounds(ABC):
    def __init__(self) -> None:
        self._waiting: dict[str, tuple[Request, Deliver]] = {}
        self._next_round: asyncio.Task[None] | None = None

    @abstractmethod
    def generate(self, requests: Iterator[Request], deliver: Deliver) -> None:
        """Deliver each reply as it is finished, in any order, or raise HarnessError."""

    async def send(self, request: Request, deliver: Deliver) -> None:
        self._waiting[request.key] = request, deliver
        self._next_round = self._next_round or asyncio.create_task(self._round())
        await self._next_round

    async def _round(self) -> None:
        gathered = 0
        while gathered < len(self._waiting):
            gathered = len(self._waiting)
            for _ in range(QUIET_TURNS):
                await asyncio.sleep(0)
        waiting, self._waiting, self._next_round = self._waiting, {}, None

        def deliver(request: Request, reply: Reply) -> None:
            waiting[request.key][1](request, reply)

        requests = (request for request, _ in waiting.values())
        on_calling_thread(lambda: self.generate(requests, deliver))
