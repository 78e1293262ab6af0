"""Asking a server: concurrent, retried, and stopped once it cannot succeed."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from typing import Any

import openai

from harness.backends.openai.endpoint import Endpoint
from harness.backends.openai.pacing import Limiter, wait_before_retry
from harness.backends.openai.responses import (
    Doomed,
    Passing,
    Rejected,
    Result,
    read_completion,
    read_error,
)
from harness.backends.options import ModelOptions
from harness.backends.protocol import GivenUp, Reply, Request
from harness.errors import HarnessError

# This many requests given up with no success between them mean that the service is down.
GIVEN_UP_IN_A_ROW = 12
FIRST_CONNECTION_ATTEMPTS = 3
REJECTIONS = 3
HARMLESS_TEXT = "Reply briefly."
INCOMPLETE = (
    "The run is incomplete and gets no row. The same command asks only for what is missing."
)


class Session:
    def __init__(self, endpoint: Endpoint, fields: dict[str, Any], options: ModelOptions) -> None:
        self._endpoint = endpoint
        self._fields = fields
        self._options = options
        self._headers = endpoint.headers(openai.omit)
        self._limiter = Limiter(options.concurrency)
        self._stopped = asyncio.Event()
        self._cause_of_stop = ""
        self._in_a_row = 0
        self._reached = False
        self._short_prompts_fit = False
        self._client = openai.AsyncOpenAI(
            api_key="set in the headers",
            base_url=self._endpoint.url,
            max_retries=0,  # its own retries would multiply ours
            timeout=openai.Timeout(self._options.timeout, connect=10),
            http_client=openai.DefaultAioHttpClient(),
        )

    async def close(self) -> None:
        await self._client.close()

    async def answer(self, request: Request) -> Reply:
        """After a stop, what is in flight still gets its reply, which is paid for."""
        reply = await self._answer(request)
        if not reply:
            raise HarnessError(self._cause_of_stop)
        self._in_a_row = 0
        self._short_prompts_fit |= reply.outcome == "answered"
        return reply

    async def _answer(self, request: Request) -> Reply | None:
        failures: list[Passing] = []
        rejections = 0
        while True:
            result = await self._attempt(request)
            if isinstance(result, Rejected):
                rejections += 1
                result = await self._blame(request, result, rejections)
            elif isinstance(result, Reply) and result.outcome == "too_long":
                result = await self._blame_overflow(request, result)
            if isinstance(result, Doomed | Rejected):
                raise self._fatal(result.message, result.remedy)
            if not isinstance(result, Passing):
                return result
            failures.append(result)
            if not self._reached and len(failures) >= FIRST_CONNECTION_ATTEMPTS:
                raise self._fatal(result.message, "Check that the server runs, and --base-url.")
            if (wait := wait_before_retry(failures)) is None:
                raise self._give_up(result)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stopped.wait(), wait)

    def _fatal(self, message: str, remedy: str) -> HarnessError:
        self._cause_of_stop = f"{self._endpoint.url}: {message.rstrip('.')}. {remedy}"
        self._stopped.set()
        return HarnessError(self._cause_of_stop)

    async def _control(self, request: Request) -> Result | None:
        """Send the same settings with harmless text. If that passes, they are not at fault."""
        messages = [message | {"content": HARMLESS_TEXT} for message in request.messages]
        control = await self._attempt(replace(request, messages=messages))
        if isinstance(control, Reply) and control.outcome == "too_long":
            return Doomed(control.text, "Even a short prompt does not fit: lower --max-tokens.")
        self._short_prompts_fit |= isinstance(control, Reply)
        return control

    async def _blame(self, request: Request, rejection: Rejected, count: int) -> Result | None:
        if not isinstance(control := await self._control(request), Reply):
            return control
        if count < REJECTIONS:  # gateways also send a 400 for passing trouble of their own
            return Passing(rejection.message)
        return Reply(rejection.message, "refused", may_be_too_long=True)

    async def _blame_overflow(self, request: Request, overflow: Reply) -> Result | None:
        control = overflow if self._short_prompts_fit else await self._control(request)
        return overflow if isinstance(control, Reply) else control

    def _give_up(self, failure: Passing) -> HarnessError:
        asked = f" (it asks to wait {failure.retry_after:.0f} s)" if failure.retry_after else ""
        message = f"kept failing, last with {failure.message.rstrip('.')}{asked}"
        self._in_a_row += 1
        if self._in_a_row >= max(GIVEN_UP_IN_A_ROW, self._options.concurrency):
            return self._fatal(message, INCOMPLETE)
        return GivenUp(f"{self._endpoint.url} {message}. {INCOMPLETE}")

    async def _attempt(self, request: Request) -> Result | None:
        """Send the request once, unless the session has stopped."""
        ticket = await self._limiter.enter()
        result = None
        try:
            result = None if self._stopped.is_set() else await self._post(request)
        finally:
            self._limiter.leave(ticket, isinstance(result, Passing) and result.throttled)
        self._reached |= not (isinstance(result, Passing) and result.unreachable)
        return result

    async def _post(self, request: Request) -> Result:
        redact = self._endpoint.redact
        body = self._fields | {"messages": request.messages}
        if request.form:
            schema = {"name": "charges", "strict": True, "schema": request.form.schema()}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        try:
            # The typed `create` spends more time walking the body than sending it.
            content = await self._client.post(
                "/chat/completions", body=body, cast_to=bytes, options={"headers": self._headers}
            )
        except openai.APIStatusError as error:
            response = error.response
            return read_error(response.status_code, response.headers, response.text, redact)
        except openai.APIConnectionError as error:
            cause = error.__cause__
            if type(cause).__name__ in ("ConnectError", "ConnectTimeout"):
                return Passing(redact(f"no connection ({cause})"), unreachable=True)
            if isinstance(error, openai.APITimeoutError):
                return Passing("no reply within --timeout")
            return Passing("a dropped connection")
        return read_completion(content, redact)
