"""`openai/`: any server with OpenAI's `/chat/completions`."""

from typing import TYPE_CHECKING

from harness.backends.money import Account
from harness.backends.openai.endpoint import Endpoint
from harness.backends.openai.failures import was_misread
from harness.backends.options import ModelOptions
from harness.backends.protocol import Deliver, Reply, Request
from harness.errors import InputError

if TYPE_CHECKING:
    from harness.backends.openai.batches.session import BatchSession
    from harness.backends.openai.session import Session

CASES_IN_BATCHES = 50_000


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
        self.details = {"batch": True} if options.batch else {"concurrency": options.concurrency}
        self.cases_at_once = CASES_IN_BATCHES if options.batch else options.concurrency
        self.is_random = self._fields.get("temperature") != 0 and "seed" not in self._fields
        self.reply_budget = options.reply_budget
        self.is_batched = options.batch
        self.account = Account()
        self._session: Session | None = None
        self._batches: BatchSession | None = None

    async def send(self, request: Request, deliver: Deliver) -> None:
        session = self._session or self._open()
        if self._batches:
            await self._batches.send(request, deliver)
        else:
            deliver(request, await session.answer(request))

    def trusts(self, stored: Reply) -> bool:
        is_cut = self._session and self._session.window.is_cut(stored.prompt_tokens or 0)
        return not (is_cut or was_misread(stored))

    async def close(self) -> None:
        session, self._session = self._session, None
        batches, self._batches = self._batches, None
        if batches:
            await batches.close()
        if session:
            await session.close()

    def _open(self) -> "Session":
        """Importing the client is slow, and stored replies need none."""
        from harness.backends.openai.billing import Billing
        from harness.backends.openai.session import Session

        billing = Billing(self.account, self.reply_budget)
        session = Session(self._endpoint, self._fields, self._options, billing)
        if self.is_batched:
            from harness.backends.openai.batches.session import BatchSession

            self._batches = BatchSession(
                self._endpoint, self.identity, session, billing, self.trusts
            )
        self._session = session
        return session
