"""Starting a job, or taking up the one that an earlier command started."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from openai.types import Batch

from harness.backends.openai.batches.journal import Job, Journal
from harness.backends.openai.batches.service import BatchService, Refused
from harness.errors import HarnessError
from harness.progress import note

MOST_LINES = 50_000
MOST_BYTES = 100_000_000
"""OpenAI takes twice as much, but some others do not."""
QUEUE_IS_FULL = "token_limit_exceeded"


class Jobs:
    def __init__(self, service: BatchService, journal: Journal) -> None:
        self._service = service
        self._journal = journal
        self._most_lines = MOST_LINES

    async def resume(self, keys: Collection[str]) -> Job | None:
        """A submitted job that holds any of these requests."""
        for job in self._journal.jobs():
            if job.keys.isdisjoint(keys):
                continue
            if job_id := job.id or await self._service.find(job.file_id):
                self._journal.write(job := replace(job, id=job_id))
                note(f"Waiting for the batch {job_id}, which was submitted earlier.")
                return job
            self._journal.remove(job)  # it never started
        return None

    def fitting(self, lines: Iterable[tuple[str, bytes]]) -> Iterator[tuple[str, bytes]]:
        """As many of these keys with their lines as one job may hold."""
        size = 0
        for count, (key, line) in enumerate(lines):
            size += len(line)
            if count and (count >= self._most_lines or size > MOST_BYTES):
                return
            yield key, line

    async def submit(self, lines: dict[str, bytes]) -> Job:
        job = Job(await self._service.upload(b"".join(lines.values())), frozenset(lines))
        self._journal.write(job)
        job = replace(job, id=await self._service.start(job.file_id))
        self._journal.write(job)
        note(
            f"Submitted {len(lines):,} requests as the batch {job.id}, which may take 24 hours. It "
            "goes on if this command stops, and the same command collects it."
        )
        return job

    async def finished(self, job: Job) -> tuple[Batch, bytes]:
        """Wait for the job's end, and return it with the lines of its results and errors."""
        try:
            batch = await self._service.wait_for(str(job.id), len(job.keys))
            files = filter(None, [batch.output_file_id, batch.error_file_id])
            return batch, b"\n".join([await self._service.download(file) for file in files])
        except Refused as error:
            raise HarnessError(
                f"The batch {job.id} cannot be collected. {error} If it is gone for good, delete "
                f"{self._journal.path(job)} to have its requests submitted anew."
            ) from None

    def shrink_after(self, batch: Batch, job: Job) -> bool:
        """Whether it failed for being too large for the account's queue, and a smaller may pass."""
        errors = batch.errors.data or [] if batch.errors else []
        if len(job.keys) == 1 or all(error.code != QUEUE_IS_FULL for error in errors):
            return False
        self._most_lines = len(job.keys) // 2
        return True
