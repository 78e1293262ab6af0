"""Gathering the requests that wait for a model in this process into rounds."""

import asyncio
import gc
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

from harness.backends.loop import on_calling_thread
from harness.backends.money import Account
from harness.backends.protocol import Deliver, Reply, Request
from harness.errors import HarnessError, one_line
from harness.progress import progress

# A strategy that nests tasks needs a turn of the loop for each level to reach its request.
QUIET_TURNS = 10


async def until_quiet(count_waiting: Callable[[], int]) -> None:
    """Give the strategies their turns until no more requests arrive."""
    gathered = 0
    while gathered < count_waiting():
        gathered = count_waiting()
        for _ in range(QUIET_TURNS):
            await asyncio.sleep(0)


class InRounds(ABC):
    is_batched = False

    def __init__(self) -> None:
        self.account = Account(is_billed=False)
        self._waiting: dict[str, tuple[Request, Deliver]] = {}
        self._next_round: asyncio.Task[None] | None = None
        self._has_run = False

    @abstractmethod
    def generate(self, requests: Iterator[Request], deliver: Deliver) -> None:
        """Deliver each reply as it is finished, in any order, or raise HarnessError."""

    @abstractmethod
    def unload(self) -> None:
        """Let go of the model."""

    async def close(self) -> None:
        self._waiting, self._next_round = {}, None  # what a cancelled round left
        if self._has_run:
            import torch

            self._has_run = False
            self.unload()
            gc.collect()
            torch.cuda.empty_cache()
            if torch.backends.mps.is_available():
                torch.mps.empty_cache()

    async def send(self, request: Request, deliver: Deliver) -> None:
        self.account.check()
        self._waiting[request.key] = request, deliver
        self._next_round = self._next_round or asyncio.create_task(self._round())
        await self._next_round

    def trusts(self, stored: Reply) -> bool:
        return True

    async def _round(self) -> None:
        await until_quiet(lambda: len(self._waiting))
        waiting, self._waiting, self._next_round = self._waiting, {}, None
        requests = (request for request, _ in waiting.values())
        unanswered = set(waiting)
        # No case is finished before its round is, so the round counts its own replies.
        with progress("replies in this round", len(waiting)) as advance:

            def deliver(request: Request, reply: Reply) -> None:
                self.account.charge(reply)
                waiting[request.key][1](request, reply)
                advance()
                unanswered.discard(request.key)
                if unanswered:
                    self.account.check()

            on_calling_thread(lambda: self._generate_safely(requests, deliver))

    def _generate_safely(self, requests: Iterator[Request], deliver: Deliver) -> None:
        """An error is kept while the next model runs, so it must not hold on to this one."""
        self._has_run = True
        try:
            self.generate(requests, deliver)
        except BaseException as error:
            link: BaseException | None = error
            while link:
                traceback.clear_frames(link.__traceback__)
                link = link.__context__
            if isinstance(error, HarnessError | OSError) or not isinstance(error, Exception):
                raise
            raise HarnessError(f"The model failed while generating. {one_line(error)}") from error
