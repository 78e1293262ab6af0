"""What requests cost, and the cap on one command's spending."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import accumulate

from harness.backends.protocol import Reply
from harness.errors import HarnessError
from harness.progress import note

PER_TOKENS = 1_000_000
BATCH_SHARE = 0.5


@dataclass(frozen=True)
class Price:
    """Of a million tokens, in any one currency."""

    input: float
    output: float
    cached: float | None = None
    """Of prompt tokens that the service had cached. None means that they cost as others do."""

    def of(self, prompt: int, completion: int, cached: int = 0, is_batched: bool = False) -> float:
        cached_price = self.input if self.cached is None else self.cached
        # Some servers leave cached tokens out of the prompt's count.
        uncached = prompt - cached if cached <= prompt else prompt
        cost = (
            self.input * uncached + cached_price * cached + self.output * completion
        ) / PER_TOKENS
        return cost * BATCH_SHARE if is_batched else cost


class CapReached(HarnessError):
    """`--max-cost` has stopped the requests."""


@dataclass
class Spending:
    """One command's, over all of its models. Stored replies cost nothing."""

    cap: float | None = None
    total: float = 0.0
    requests: int = 0
    uncounted: int = 0
    """Requests that came back with no token counts, and are in `total` at their most."""
    reserved: float = 0.0
    """The worst case of the batches that are under way."""

    def check(self) -> None:
        if self.cap is not None and self.total + self.reserved >= self.cap:
            raise self.stop("is reached")

    def affordable(self, costs: Iterable[float]) -> int:
        """How many of these, from the first, fit under the cap."""
        left = math.inf if self.cap is None else self.cap - self.total - self.reserved
        return sum(1 for so_far in accumulate(costs) if so_far <= left)

    @contextmanager
    def reserving(self, cost: float) -> Iterator[None]:
        self.reserved += cost
        try:
            yield
        finally:
            self.reserved -= cost

    def report(self) -> None:
        if self.requests:
            note(f"This command spent {amount(self.total)} on {self.requests:,} requests.")
        if self.uncounted:
            note(f"{self.uncounted:,} of them gave no token counts, and are taken at their most.")

    def stop(self, reason: str) -> CapReached:
        return CapReached(
            f"--max-cost {self.cap:g} {reason}. Every reply is stored, and the same command goes "
            "on from here, with a new allowance."
        )


@dataclass
class Account:
    """One model's price, and the spending that it adds to."""

    price: Price | None = None
    spending: Spending = field(default_factory=Spending)
    is_billed: bool = True
    """False for a model in this process, which is free unless it is given a price."""

    def cost(
        self, prompt: int, completion: int, cached: int = 0, is_batched: bool = False
    ) -> float | None:
        if self.price:
            return self.price.of(prompt, completion, cached, is_batched)
        return None if self.is_billed else 0.0

    def cost_of(self, reply: Reply) -> float | None:
        """None where the price or the counts are unknown. A rejection has none, and is free."""
        if not reply.is_counted and reply.outcome in ("answered", "cut_off"):
            return None
        counts = (reply.prompt_tokens, reply.completion_tokens, reply.cached_tokens)
        prompt, completion, cached = (count or 0 for count in counts)
        return self.cost(prompt, completion, cached, reply.is_batched)

    def charge(self, reply: Reply) -> None:
        if self.price:
            self.spending.total += self.cost_of(reply) or 0
            self.spending.requests += 1

    def charge_uncounted(self, most: Reply) -> None:
        if self.price:
            self.charge(most)
            self.spending.uncounted += 1

    def check(self) -> None:
        """Raise `CapReached` if no further request may be sent."""
        if self.price:
            self.spending.check()


def amount(cost: float) -> str:
    return f"{cost:,.4f}"
