"""Working on many cases at once."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TypeVar

from harness.backends.asking import Asker
from harness.progress import progress

T = TypeVar("T")


@asynccontextmanager
async def sessions(askers: Iterable[Asker | None], live: bool = True) -> AsyncIterator[int]:
    """Open each asker, and yield how many cases to work on at once."""
    distinct = dict.fromkeys(filter(None, askers))
    async with AsyncExitStack() as stack:
        for asker in distinct:
            await stack.enter_async_context(asker.session(live))
        yield max((asker.backend.cases_at_once for asker in distinct if live), default=1)


async def work_through(
    jobs: Sequence[T], work: Callable[[T], Awaitable[None]], width: int, label: str
) -> None:
    """After an error no job starts, and those under way finish, since they are paid for."""
    waiting = iter(jobs)
    errors: list[Exception] = []

    async def worker() -> None:
        for job in waiting:
            try:
                await work(job)
            except Exception as error:
                errors.append(error)
            if errors:
                return
            advance()

    with progress(label, len(jobs)) as advance:
        await together(worker() for _ in range(min(width, len(jobs))))
    if errors:
        raise errors[0]


async def together(work: Iterable[Awaitable[T]]) -> list[T]:
    """As `gather`, but an error waits until the others have ended."""
    results = []
    for result in await asyncio.gather(*work, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        results.append(result)
    return results
