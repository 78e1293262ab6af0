"""A chat server on loopback, for answers and faults that no real server gives on demand."""

import asyncio
import csv
import inspect
import json
import re
import threading
from contextlib import contextmanager
from pathlib import Path

from aiohttp import web

from harness.prompting.answers import format_answer


def completion(content, finish_reason="stop", **message):
    choice = {"message": {"content": content, **message}, "finish_reason": finish_reason}
    usage = {"prompt_tokens": 100, "completion_tokens": 10} if content else None
    return web.json_response({"choices": [choice], "usage": usage})


def error(status, message="no", headers=None, **fields):
    body = {"error": {"message": message, **fields}}
    return web.json_response(body, status=status, headers=headers)


def amended(response, **fields):
    """A completion with other top-level fields, such as `model` or `usage`."""
    return web.json_response(json.loads(response.body) | fields)


def events(*chunks):
    lines = [chunk if isinstance(chunk, str) else json.dumps(chunk) for chunk in chunks]
    text = ": keep-alive\r\n\r\n" + "".join(f"data: {line}\r\n\r\n" for line in lines)
    return web.Response(text=text, content_type="text/event-stream")


def streamed(response):
    """A completion, three characters at a time."""
    whole = json.loads(response.body)
    (choice,) = whole["choices"]
    text = choice["message"]["content"]
    deltas = [{"reasoning_content": "Arson?"}]
    deltas += [{"content": text[start : start + 3]} for start in range(0, len(text), 3)]
    return events(
        {"choices": [], "model": ""},
        *({"choices": [{"delta": delta}], "model": "streamer"} for delta in deltas),
        {"choices": [{"delta": {}, "finish_reason": choice["finish_reason"]}]},
        {"choices": [], "usage": whole["usage"]},
        "[DONE]",
    )


def prompt_of(body):
    return body["messages"][-1]["content"]


def scored_facts(body):
    """The facts of the last case in a prompt made from a packaged template."""
    last = re.split("\n案情：|\nFacts: ", prompt_of(body))[-1]
    return re.split("\n被告人：|\nDefendants: |\n\n|\n答案：|\n只回答|\nAnswer", last)[0]


def oracle(dataset, change=lambda charges: charges):
    """A responder that knows the gold answers."""
    gold = {e.case.facts: e.charges for split in dataset.splits.values() for e in split}

    def respond(body, request=None):
        charges = gold.get(scored_facts(body))
        return completion(format_answer(change(charges), dataset.multi_label) if charges else "OK")

    return respond


class Server:
    def __init__(self, respond):
        self.respond = respond
        self.bodies = []
        self.headers = []

    @property
    def flags(self):
        return ["--model", "openai/mock", "--base-url", self.url]

    async def handle(self, request):
        self.bodies.append(body := await request.json())
        self.headers.append(request.headers)
        response = self.respond(body, request)
        return await response if inspect.isawaitable(response) else response


@contextmanager
def serving(respond, routes=()):
    server, loop = Server(respond), asyncio.new_event_loop()
    app = web.Application()
    app.router.add_post("/v1/chat/completions", server.handle)
    app.router.add_routes(routes)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    loop.run_until_complete(runner.setup())
    loop.run_until_complete(web.TCPSite(runner, "127.0.0.1", 0).start())
    server.url = f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    try:
        yield server
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


def rows(subset="all", results="results"):
    """The leaderboard's measured rows."""
    path = Path(results, "leaderboard.csv")
    if not path.exists():
        return []
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [
            r for r in csv.DictReader(file) if (r["source"], r["subset"]) == ("measured", subset)
        ]


def lines_of(row, name="transcript.jsonl"):
    text = Path("results/runs", row["run"], name).read_text(encoding="utf-8")
    return [json.loads(line) for line in text.splitlines()]
