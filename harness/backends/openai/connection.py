"""Sending one request once."""

import asyncio
import time
from collections.abc import Awaitable
from dataclasses import replace
from typing import Any, TypeVar

import aiohttp
import httpx2
import openai

from harness.backends.openai.billing import Billing
from harness.backends.openai.endpoint import Endpoint
from harness.backends.openai.failures import Failure, Passing, Result, read_error
from harness.backends.openai.responses import read_completion
from harness.backends.protocol import Reply, Request
from harness.errors import InputError
from harness.proxies import is_this_machine, spell_out_socks, uses_socks

UNREACHABLE = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)
TIMED_OUT = Passing("no reply within --timeout")

T = TypeVar("T")


class Connection:
    def __init__(self, endpoint: Endpoint, timeout: float, billing: Billing) -> None:
        self._billing = billing
        self._redact = endpoint.redact
        self._timeout = timeout
        self.headers = endpoint.headers(openai.omit)
        self.client = openai.AsyncOpenAI(
            api_key="set in the headers",
            base_url=endpoint.url,
            max_retries=0,  # its own retries would multiply ours
            timeout=openai.Timeout(None, connect=10),
            http_client=_http_client(endpoint.url),
        )

    async def post(self, request: Request, body: dict[str, Any]) -> Result:
        sent_at = time.monotonic()
        # The typed `create` spends more time walking the body than sending it.
        content = await self.attempt(
            self.client.post(
                "/chat/completions", body=body, cast_to=bytes, options={"headers": self.headers}
            )
        )
        latency = round(time.monotonic() - sent_at, 4)
        if content is TIMED_OUT:
            self._billing.charge_lost(request)
        if not isinstance(content, bytes):
            return content
        result = read_completion(content, self._redact)
        self._billing.charge(request, result, content)
        return replace(result, latency=latency) if isinstance(result, Reply) else result

    async def attempt(self, call: Awaitable[T]) -> T | Failure:
        """What one call of the client gives, or how it failed."""
        try:
            # The client's own time-out starts anew with each byte.
            async with asyncio.timeout(self._timeout):
                return await call
        except TimeoutError:
            return TIMED_OUT
        except openai.APIStatusError as error:
            response = error.response
            return read_error(response.status_code, response.headers, response.text, self._redact)
        except openai.APIConnectionError as error:
            return self._broken(error.__cause__)

    async def close(self) -> None:
        await self.client.close()

    def _broken(self, cause: BaseException | None) -> Passing:
        # The aiohttp transport reports a server that hung up as a time-out in connecting.
        hung_up = cause and isinstance(cause.__cause__, aiohttp.ServerDisconnectedError)
        if isinstance(cause, UNREACHABLE) and not hung_up:
            return Passing(self._redact(f"no connection ({cause})"), unreachable=True)
        return Passing("a dropped connection", may_be_idle=True)


def _http_client(url: str) -> httpx2.AsyncClient:
    if is_this_machine(url):  # a proxy would reach its own localhost
        return openai.DefaultAioHttpClient(trust_env=False, verify=httpx2.create_ssl_context())
    spell_out_socks()
    try:
        # The aiohttp transport takes less CPU, but speaks no SOCKS.
        return openai.DefaultAsyncHttpxClient() if uses_socks() else openai.DefaultAioHttpClient()
    except (ValueError, httpx2.InvalidURL):  # the error would quote any password
        raise InputError(
            "The proxy in ALL_PROXY, HTTPS_PROXY or HTTP_PROXY must be an http://, https:// or "
            "socks5:// address."
        ) from None
