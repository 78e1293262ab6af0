"""Charging for all that a server works on, whether or not a reply comes of it."""

from dataclasses import dataclass, replace

from harness.backends.money import Account
from harness.backends.openai.failures import Result
from harness.backends.openai.responses import read_usage
from harness.backends.protocol import Reply, Request, most_tokens


@dataclass(frozen=True)
class Billing:
    account: Account
    reply_budget: int | None

    def charge(
        self, request: Request, result: Result, body: bytes, is_batched: bool = False
    ) -> None:
        """For a `body` that came with HTTP 200, and was read as `result`."""
        usage = result if isinstance(result, Reply) else read_usage(body)
        if usage and usage.is_counted:
            self.account.charge(replace(usage, is_batched=is_batched))
        elif usage:
            self.account.charge_uncounted(self._most(request, len(body), is_batched))

    def charge_lost(self, request: Request) -> None:
        """For a request whose reply was not waited for, which the server may yet finish."""
        self.account.charge_uncounted(self._most(request))

    def worst_batched(self, request: Request) -> float:
        return self.account.cost_of(self._most(request, is_batched=True)) or 0.0

    def _most(self, request: Request, reply_bytes: int = 0, is_batched: bool = False) -> Reply:
        """A reply with the highest counts that the request could get."""
        prompt = most_tokens(request.messages, request.form)
        return Reply(
            "", "answered", prompt, self.reply_budget or reply_bytes, is_batched=is_batched
        )
