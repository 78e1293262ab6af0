"""The calls of the batch API, each tried again where that is safe."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from openai.types import Batch, FileObject

from harness.backends.openai.batches.lines import ENDPOINT
from harness.backends.openai.connection import Connection
from harness.backends.openai.failures import WRONG_NAME, Doomed, Failure, Passing
from harness.backends.openai.pacing import wait_before_retry
from harness.errors import HarnessError
from harness.progress import progress

T = TypeVar("T")

ENDED = ("completed", "expired", "cancelled", "failed")
FIRST_POLL = 2.0
LONGEST_POLL = 60.0
FAILED_POLLS = 30
"""A job outlasts an outage, so the wait for it should too."""
NO_BATCHES = "If this server has no batch API, drop --batch."


class Unavailable(HarnessError):
    """A call kept failing, and may or may not have taken effect."""


class Refused(HarnessError):
    """The service turned a call down."""


class BatchService:
    def __init__(self, url: str, connection: Connection) -> None:
        self._url = url
        self._connection = connection
        self._client = connection.client
        self._extra: dict[str, Any] = {"extra_headers": connection.headers}

    async def upload(self, lines: bytes) -> str:
        file = ("requests.jsonl", lines)
        uploaded = await self._call(
            lambda: self._client.files.create(file=file, purpose="batch", **self._extra), FileObject
        )
        return uploaded.id

    async def start(self, file_id: str) -> str:
        """A call whose answer was lost may have started the job, so a retry looks first."""
        is_retry = False

        async def start_once() -> Batch:
            nonlocal is_retry
            if is_retry and (started := await self._search(file_id)):
                return started
            is_retry = True
            return await self._client.batches.create(
                completion_window="24h", endpoint=ENDPOINT, input_file_id=file_id, **self._extra
            )

        return (await self._call(start_once, Batch)).id

    async def find(self, file_id: str) -> str | None:
        """The job that was started on this file, if any was."""
        found = await self._call(lambda: self._search(file_id), (Batch, type(None)))
        return found.id if found else None

    async def wait_for(self, job_id: str, lines: int) -> Batch:
        pause, failed, done = FIRST_POLL, 0, 0
        with progress(job_id, lines) as advance:
            while True:
                try:
                    batch = await self._call(
                        lambda: self._client.batches.retrieve(job_id, **self._extra), Batch
                    )
                except Unavailable:
                    if (failed := failed + 1) >= FAILED_POLLS:
                        raise
                else:
                    if batch.status in ENDED:
                        return batch
                    now = batch.request_counts.completed or 0 if batch.request_counts else 0
                    advance(now - done)
                    failed, done = 0, now
                await asyncio.sleep(pause)
                pause = min(1.5 * pause, LONGEST_POLL)

    async def download(self, file_id: str) -> bytes:
        async def content() -> bytes:
            return (await self._client.files.content(file_id, **self._extra)).content

        return await self._call(content, bytes)

    async def _search(self, file_id: str) -> Batch | None:
        async for batch in self._client.batches.list(limit=100, **self._extra):
            if batch.input_file_id == file_id:
                return batch
        return None

    async def _call(self, call: Callable[[], Awaitable[T]], kind: type | tuple[type, ...]) -> T:
        failures: list[Passing] = []
        while True:
            try:
                result = await self._connection.attempt(call())
            except (ValueError, AttributeError):  # the client checks nothing that it parses
                result = Passing("a garbled answer")
            if not isinstance(result, Failure):
                if isinstance(result, kind) and getattr(result, "id", True):
                    return result
                result = Passing("a garbled answer")
            message = result.message.rstrip(".")
            if not isinstance(result, Passing):
                remedy = NO_BATCHES
                if isinstance(result, Doomed) and result.remedy != WRONG_NAME:
                    remedy = result.remedy
                raise Refused(f"{self._url}: {message}. {remedy}")
            failures.append(result)
            if (wait := wait_before_retry(failures)) is None:
                raise Unavailable(
                    f"{self._url} kept failing, last with {message}. The same command goes on, and "
                    "submits nothing twice."
                )
            await asyncio.sleep(wait)
