"""`openai/`: any server with OpenAI's `/chat/completions`."""

from typing import TYPE_CHECKING

from harness.backends.money import Account
from harness.backends.openai.endpoint import Endpoint
from harness.backends.openai.failures import was_misread
from harness.backends.options import ModelOptions
from harness.backends.protocol import Deliver, Reply, Request
from harness.errors import InputError

if TYPE_CHECKING:
    from harness.backends.openai.session import Session


class OpenAIBackend:
    def __init__(self, name: str, options: ModelOptions) -> None:
        if "stream" in options.request_field:
            raise InputError("Leave out --request-field stream: replies stream where they must.")
        if reserved := {"model", "messages"} & set(options.request_field):
            raise InputError(f"--request-field cannot set {min(reserved)}.")
        options.check_one_reply()
        self._options = options
        self._endpoint = Endpoint.of(options)
        chosen = {
            "model": name,
            "temperature": options.temperature,
            "max_completion_tokens": options.max_tokens,
            "reasoning_effort": options.reasoning_effort,
        } | dict(sorted(options.request_field.items()))
        self._fields = {key: value for key, value in chosen.items() if value is not None}
        self.identity = {
            "backend": "openai",
            "endpoint": self._endpoint.url,
            "request": self._fields,
        }
        self.details = {"concurrency": options.concurrency}
        self.cases_at_once = options.concurrency
        self.is_random = self._fields.get("temperature") != 0 and "seed" not in self._fields
        budgets = (self._fields.get(name) for name in ("max_completion_tokens", "max_tokens"))
        self.reply_budget = next((most for most in budgets if isinstance(most, int)), None)
        self.is_batched = False
        self.account = Account()
        self._session: Session | None = None

    async def send(self, request: Request, deliver: Deliver) -> None:
        if not self._session:  # importing the client is slow, and stored replies need none
            from harness.backends.openai.billing import Billing
            from harness.backends.openai.session import Session

            billing = Billing(self.account, self.reply_budget)
            self._session = Session(self._endpoint, self._fields, self._options, billing)
        deliver(request, await self._session.answer(request))

    def trusts(self, stored: Reply) -> bool:
        is_cut = self._session and self._session.window.is_cut(stored.prompt_tokens or 0)
        return not (is_cut or was_misread(stored))

    async def close(self) -> None:
        session, self._session = self._session, None
        if session:
            await session.close()
