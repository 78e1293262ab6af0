"""Sending one request once."""

import asyncio
from typing import Any

import aiohttp
import httpx2
import openai

from harness.backends.openai.endpoint import Endpoint
from harness.backends.openai.failures import Passing, Result, read_error
from harness.backends.openai.responses import read_completion
from harness.errors import InputError
from harness.proxies import is_this_machine, spell_out_socks, uses_socks

UNREACHABLE = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)


class Connection:
    def __init__(self, endpoint: Endpoint, timeout: float) -> None:
        self._redact = endpoint.redact
        self._timeout = timeout
        self._headers = endpoint.headers(openai.omit)
        self._client = openai.AsyncOpenAI(
            api_key="set in the headers",
            base_url=endpoint.url,
            max_retries=0,  # its own retries would multiply ours
            timeout=openai.Timeout(None, connect=10),
            http_client=_http_client(endpoint.url),
        )

    async def post(self, body: dict[str, Any]) -> Result:
        try:
            # The client's own time-out starts anew with each byte.
            async with asyncio.timeout(self._timeout):
                # The typed `create` spends more time walking the body than sending it.
                content = await self._client.post(
                    "/chat/completions",
                    body=body,
                    cast_to=bytes,
                    options={"headers": self._headers},
                )
        except TimeoutError:
            return Passing("no reply within --timeout")
        except openai.APIStatusError as error:
            response = error.response
            return read_error(response.status_code, response.headers, response.text, self._redact)
        except openai.APIConnectionError as error:
            return self._broken(error.__cause__)
        return read_completion(content, self._redact)

    async def close(self) -> None:
        await self._client.close()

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
