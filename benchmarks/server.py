"""A loopback chat server that knows the right answer to our prompts, and to no others."""

import asyncio
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from threading import Thread

from aiohttp import web


class Server:
    def __init__(self, answers: Mapping[str, str], latency: float) -> None:
        self.url = ""
        self._answers = answers
        self._latency = latency
        self.reset()

    def reset(self) -> None:
        self.asked: set[str] = set()
        self.first = self.last = 0.0
        """When the first request came, and when the last reply left."""

    async def complete(self, request: web.Request) -> web.Response:
        self.first = self.first or time.perf_counter()
        body = await request.json()
        prompt = "\n".join(message["content"] for message in body["messages"])
        self.asked.add(prompt)
        await asyncio.sleep(self._latency)
        message = {"role": "assistant", "content": self._answers.get(prompt, "?")}
        self.last = time.perf_counter()
        return web.json_response(
            {
                "id": "loopback",
                "object": "chat.completion",
                "created": 0,
                "model": body["model"],
                "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
                "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
            }
        )

    def check(self, who: str) -> None:
        if differing := self.asked ^ self._answers.keys():
            raise RuntimeError(f"{who} did not send our prompts: {len(differing)} differ.")


@contextmanager
def serving(answers: Mapping[str, str], latency: float = 0.0) -> Iterator[Server]:
    server, application, loop = (
        Server(answers, latency),
        web.Application(),
        asyncio.new_event_loop(),
    )
    application.router.add_post("/v1/chat/completions", server.complete)
    runner = web.AppRunner(application, access_log=None)
    loop.run_until_complete(runner.setup())
    loop.run_until_complete(web.TCPSite(runner, "127.0.0.1", 0).start())
    server.url = f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
    thread = Thread(target=loop.run_forever)
    thread.start()
    try:
        yield server
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.run_until_complete(runner.cleanup())
        loop.close()
