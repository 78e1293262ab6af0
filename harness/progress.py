"""Notes and progress, on standard error so that results can be piped."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

LOG_SECONDS = 30


def printable(text: str) -> str:
    """One line, in which a server's or a case's escape codes are spelled out."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def note(text: str) -> None:
    print(*map(printable, text.split("\n")), sep="\n", file=sys.stderr, flush=True)


@contextmanager
def progress(label: str, total: int, done: int = 0) -> Iterator[Callable[..., object]]:
    """Yield a function that counts finished work. A log file gets a line now and then."""
    from tqdm import tqdm

    live = sys.stderr.isatty() or "ipykernel" in sys.modules
    if live:
        with tqdm(
            desc=printable(label), total=total, initial=done, leave=False, smoothing=0.05
        ) as bar:
            yield bar.update
        return
    count, started = done, time.monotonic()
    logged = started

    def advance(step: int = 1) -> None:
        nonlocal count, logged
        count += step
        if time.monotonic() - logged > LOG_SECONDS:
            logged = time.monotonic()
            note(tqdm.format_meter(count, total, logged - started, 0, label, initial=done))

    yield advance
