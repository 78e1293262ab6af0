"""Gathering the waiting requests into one job after another, and handing out the results."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from openai.types import Batch

from harness.backends.openai.batches.jobs import Jobs
from harness.backends.openai.batches.journal import Job, Journal
from harness.backends.openai.batches.lines import MISSING, Returned, read_results, request_line
from harness.backends.openai.batches.service import BatchService
from harness.backends.openai.billing import Billing
from harness.backends.openai.endpoint import Endpoint
from harness.backends.openai.failures import Doomed, Passing, Rejected, summary
from harness.backends.openai.session import INCOMPLETE, Session
from harness.backends.protocol import Deliver, GivenUp, Reply, Request
from harness.backends.rounds import until_quiet
from harness.backends.store import ReplyStore, open_store
from harness.errors import HarnessError
from harness.files import cache_folder, digest

JOBS_PER_REQUEST = 3
GATHERING_SECONDS = 0.2
AT_FULL_PRICE = 10
"""So many rejected lines may be answered directly, before the batch API itself takes the blame."""
LEAST_SHARE_UNDER_CAP = 0.1
"""Ever smaller jobs could use up a cap, but each may take a day."""


@dataclass
class _Waiter:
    request: Request
    deliver: Deliver
    done: asyncio.Future[Rejected | None]
    failed_jobs: int = 0


class BatchSession:
    def __init__(
        self,
        endpoint: Endpoint,
        identity: Mapping[str, Any],
        direct: Session,
        billing: Billing,
        trusts: Callable[[Reply], bool],
    ) -> None:
        self._endpoint = endpoint
        self._fields = identity["request"]
        self._direct = direct
        self._billing = billing
        self._trusts = trusts
        self._journal = Journal(cache_folder() / "batches" / digest(identity)[:16])
        self._jobs = Jobs(BatchService(endpoint.url, direct.connection), self._journal)
        self._waiting: dict[str, _Waiter] = {}
        self._worker: asyncio.Task[None] | None = None
        self._failure: Exception | None = None
        self._has_submitted = False
        self._judging = asyncio.Semaphore(AT_FULL_PRICE)
        self._under_judgment = 0
        self._answered_directly = 0

    async def send(self, request: Request, deliver: Deliver) -> None:
        if self._failure:
            raise self._failure
        waiter = _Waiter(request, deliver, asyncio.get_running_loop().create_future())
        self._waiting[request.key] = waiter
        if not self._worker or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        try:
            rejection = await waiter.done
        finally:
            self._waiting.pop(request.key, None)
        if rejection:
            deliver(request, await self._judge(request, rejection))

    async def close(self) -> None:
        if self._worker:
            self._worker.cancel()
            await asyncio.gather(self._worker, return_exceptions=True)

    async def _judge(self, request: Request, rejection: Rejected) -> Reply:
        """Only repeats and controls show whether a case is to blame, and those cannot wait days."""
        self._under_judgment += 1
        try:
            async with self._judging:
                if self._answered_directly >= AT_FULL_PRICE:
                    raise HarnessError(
                        f"{self._endpoint.url} answers requests that its batch API rejects with "
                        f"{rejection.message.rstrip('.')}. Drop --batch."
                    )
                reply = await self._direct.answer(request)
                if reply.outcome in ("answered", "cut_off"):
                    self._answered_directly += 1
                return reply
        except HarnessError as error:
            if not isinstance(error, GivenUp):
                self._failure = error
            raise
        finally:
            self._under_judgment -= 1

    async def _work(self) -> None:
        try:
            with open_store(cache_folder()) as store:
                while self._waiting:
                    await self._gather()
                    await self._run_job(store)
        except Exception as error:
            self._failure = error
            for key in list(self._waiting):
                self._fail(key, error)

    async def _gather(self) -> None:
        await asyncio.sleep(GATHERING_SECONDS)
        while self._under_judgment:  # a shorter prompt may follow
            await asyncio.sleep(GATHERING_SECONDS)
        await until_quiet(lambda: len(self._waiting))
        if self._failure:
            raise self._failure

    async def _run_job(self, store: ReplyStore) -> None:
        async with self._journal.lock:
            for key in list(self._waiting):  # another command may have collected it
                if (
                    (stored := store.get(key))
                    and not stored.is_unexplained
                    and self._trusts(stored)
                ):
                    self._deliver(key, stored)
            if not self._waiting:
                return
            job = await self._jobs.resume(self._waiting) or await self._submit()
        held = [waiter.request for key, waiter in self._waiting.items() if key in job.keys]
        with self._billing.account.spending.reserving(sum(map(self._billing.worst_batched, held))):
            batch, results = await self._jobs.finished(job)
        async with self._journal.lock:
            if self._journal.path(job).exists():
                self._collect(job, batch, results, store)

    async def _submit(self) -> Job:
        requests = [waiter.request for waiter in self._waiting.values()]
        spending = self._billing.account.spending
        count = spending.affordable(map(self._billing.worst_batched, requests))
        if not count or (self._has_submitted and count < LEAST_SHARE_UNDER_CAP * len(requests)):
            raise spending.stop("leaves too little for the worst case of the next batch")
        self._has_submitted = True
        dialect = self._direct.dialect
        lines = ((one.key, request_line(one, self._fields, dialect)) for one in requests[:count])
        return await self._jobs.submit(dict(self._jobs.fitting(lines)))

    def _collect(self, job: Job, batch: Batch, results: bytes, store: ReplyStore) -> None:
        """Every reply is stored before the job is forgotten."""
        returned = {one.key: one for one in read_results(results, self._endpoint.redact)}
        lines = [returned.get(key) or Returned(key, MISSING) for key in sorted(job.keys)]
        for line in lines:
            self._take(line, store)
        self._journal.remove(job)
        if batch.status == "failed" and self._jobs.shrink_after(batch, job):
            return
        if batch.status in ("failed", "cancelled"):
            errors = [error.message for error in batch.errors.data or []] if batch.errors else []
            reason = f": {summary(errors, self._endpoint.redact).rstrip('.')}" if errors else ""
            raise HarnessError(f"The batch {job.id} ended as {batch.status}{reason}. {INCOMPLETE}")
        for line in lines:
            if isinstance(line.result, Doomed):
                message = line.result.message.rstrip(".")
                raise HarnessError(f"{self._endpoint.url}: {message}. {line.result.remedy}")
            if isinstance(line.result, Passing) and line.key in self._waiting:
                self._ask_again(line.key, line.result)

    def _take(self, line: Returned, store: ReplyStore) -> None:
        result = line.result
        if not (waiter := self._waiting.get(line.key)):
            # The command has changed since it submitted this line, which is paid for all the same.
            if isinstance(result, Reply) and not result.is_rejection and not store.get(line.key):
                self._billing.account.charge(result)
                store.put(line.key, result)
            return
        self._billing.charge(waiter.request, result, line.body, is_batched=True)
        if isinstance(result, Reply):
            self._deliver(line.key, result)
        elif isinstance(result, Rejected):
            self._waiting.pop(line.key).done.set_result(result)

    def _ask_again(self, key: str, failure: Passing) -> None:
        self._waiting[key].failed_jobs += 1
        if self._waiting[key].failed_jobs >= JOBS_PER_REQUEST:
            message = (
                f"failed in {JOBS_PER_REQUEST} batches, last with {failure.message.rstrip('.')}"
            )
            self._fail(key, GivenUp(f"A request to {self._endpoint.url} {message}. {INCOMPLETE}"))

    def _deliver(self, key: str, reply: Reply) -> None:
        waiter = self._waiting[key]
        try:
            waiter.deliver(waiter.request, reply)
        except HarnessError as error:  # a failure to store it is no such error, and keeps the job
            self._failure = error
            self._fail(key, error)
        else:
            self._waiting.pop(key).done.set_result(None)

    def _fail(self, key: str, error: Exception) -> None:
        if not (done := self._waiting.pop(key).done).done():
            done.set_exception(error)
