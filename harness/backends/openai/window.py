"""Noticing a server that cuts a long prompt to its context window and answers all the same.

Token counts only raise a suspicion, since tokenizers differ and some servers leave cached tokens
out. The proof is that the count stays where it is when the prompt is made longer.
"""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import replace

from harness.backends.openai.failures import Passing, Rejected, Result
from harness.backends.protocol import Reply, Request
from harness.progress import note

SMALLEST_WINDOW = 200
USUAL_WINDOW_STEP = 1024
SLACK = 4
"""Servers keep a few places free."""
FEWEST_TOKENS_PER_BYTE = 1 / 7
PADDING = "and so on, " * 20
CUT = Rejected("The server cut the prompt to its context window.", "too_long", is_known=True)


class WindowWatch:
    def __init__(self, send: Callable[[Request], Awaitable[Result]]) -> None:
        self._cuts: set[int] = set()
        """The counts that prompts were cut to."""
        self._send = send
        self._lock = asyncio.Lock()
        self._cleared: float = 0
        """The size up to which prompts are known to arrive whole."""
        self._counts_are_real = False
        self._densest = 0.0
        self._highest = (0, 0)
        """The highest count, and the size of the first prompt that got it."""

    def is_cut(self, count: int) -> bool:
        return any(abs(count - cut) <= SLACK for cut in self._cuts)

    async def check(self, request: Request, reply: Reply) -> Result:
        """The reply, or an overflow in its place."""
        count = reply.prompt_tokens or 0
        if self.is_cut(count):
            return CUT
        if not (count and self._is_suspect(request.size, count)):
            return reply
        async with self._lock:
            if self.is_cut(count):  # found while this one waited
                return CUT
            return reply if request.size <= self._cleared else await self._probe(request, reply)

    def _is_suspect(self, size: int, count: int) -> bool:
        if count > self._highest[0]:
            self._highest = count, size
        highest, its_size = self._highest
        self._densest = max(self._densest, density := count / max(size, 1))
        if size <= self._cleared or highest < SMALLEST_WINDOW:
            return False
        return (
            density < max(FEWEST_TOKENS_PER_BYTE, 0.75 * self._densest)
            or (count == highest and abs(size - its_size) > 0.02 * size)
            or (count + SLACK) % USUAL_WINDOW_STEP <= 2 * SLACK
        )

    async def _probe(self, request: Request, reply: Reply) -> Result:
        if not self._counts_are_real:
            if isinstance(short := await self._count(request.harmless()), Passing):
                return short
            if short >= self._highest[0]:  # this server makes its counts up
                self._cleared = float("inf")
                return reply
            self._counts_are_real = True
        if isinstance(plain := await self._count(_uncached(request, "")), Passing):
            return plain
        if isinstance(padded := await self._count(_uncached(request, PADDING)), Passing):
            return padded
        count = max(plain, reply.prompt_tokens or 0)
        has_grown = padded > count + len(PADDING.split()) / 4 and not self.is_cut(padded)
        if has_grown or not padded:  # a server that rejects the longer one cuts nothing
            self._cleared = request.size
            return reply
        if not self._cuts:
            note(
                f"The server silently cuts prompts to {count:,} tokens, so longer ones count as "
                "overflows. Raise its context length (Ollama: OLLAMA_CONTEXT_LENGTH), then add "
                "--fresh."
            )
        self._cuts.add(max(count, padded))
        return CUT

    async def _count(self, request: Request) -> int | Passing:
        """Zero where the server gives no count."""
        result = await self._send(request)
        if isinstance(result, Reply):
            return result.prompt_tokens or 0
        return result if isinstance(result, Passing) else 0


def _uncached(request: Request, padding: str) -> Request:
    """Change each message at both ends, so that no cache holds whatever part the server keeps."""
    mark, end = secrets.randbelow(9000) + 1000, " ." if padding else "."
    messages = [m | {"content": f"{mark} {padding}{m['content']}{end}"} for m in request.messages]
    return replace(request, messages=messages)
