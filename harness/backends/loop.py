"""An event loop on a thread of its own, because a notebook's thread already has one."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")

Chores = SimpleQueue[tuple[Callable[[], None], Future[None]] | None]

_CHORES: ContextVar[Chores] = ContextVar("chores")


def run_apart(work: Coroutine[Any, Any, T]) -> T:
    loop, context = asyncio.new_event_loop(), copy_context()
    chores: Chores = SimpleQueue()
    context.run(_CHORES.set, chores)
    task = loop.create_task(_leaving_nothing(work), context=context)
    try:
        with ThreadPoolExecutor(1) as thread:
            finished = thread.submit(loop.run_until_complete, task)
            finished.add_done_callback(lambda _: chores.put(None))
            try:
                while chore := chores.get():
                    _carry_out(*chore)
            except BaseException:  # Ctrl-C must stop the spending too
                loop.call_soon_threadsafe(task.cancel)
                while chore := chores.get():
                    chore[1].set_exception(asyncio.CancelledError())
                raise
        return finished.result()
    finally:
        loop.close()


async def _leaving_nothing(work: Coroutine[Any, Any, T]) -> T:
    try:
        return await work
    finally:
        strays = asyncio.all_tasks() - {asyncio.current_task()}
        for task in strays:
            task.cancel()
        await asyncio.gather(*strays, return_exceptions=True)


def on_calling_thread(chore: Callable[[], None]) -> None:
    """Hold the loop while the thread that called `run_apart` computes, as only it hears Ctrl-C."""
    done: Future[None] = Future()
    _CHORES.get().put((chore, done))
    done.result()


def _carry_out(chore: Callable[[], None], done: Future[None]) -> None:
    try:
        chore()
    except Exception as error:
        done.set_exception(error)
    except BaseException:
        done.set_exception(asyncio.CancelledError())
        raise
    else:
        done.set_result(None)
