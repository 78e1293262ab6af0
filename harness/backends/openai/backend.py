"""`openai/`: any server with OpenAI's `/chat/completions`."""

import asyncio
from collections.abc import Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from harness.backends.openai.endpoint import Endpoint
from harness.backends.options import ModelOptions
from harness.backends.protocol import Deliver, Request
from harness.errors import InputError


class OpenAIBackend:
    def __init__(self, name: str, options: ModelOptions) -> None:
        if reserved := {"model", "messages", "stream"} & set(options.request_field):
            raise InputError(f"--request-field cannot set {min(reserved)}.")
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

    def generate(self, requests: Iterator[Request], deliver: Deliver) -> None:
        from harness.backends.openai.session import Session

        _run_apart(Session(self._endpoint, self._fields, self._options).run(requests, deliver))

    def close(self) -> None:
        """Each pass closes its own connections."""


def _run_apart(work: Coroutine[Any, Any, None]) -> None:
    """Run on a thread of its own, because a notebook's thread already has an event loop."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)
    try:
        with ThreadPoolExecutor(1) as thread:
            try:
                thread.submit(loop.run_until_complete, task).result()
            finally:
                loop.call_soon_threadsafe(task.cancel)  # Ctrl-C must stop the spending too
    finally:
        loop.close()
