"""Streams, proxies and other ways of asking that leave the question as it is."""

import asyncio
import json
import os
import re
import socket
import socketserver
import threading
from contextlib import contextmanager
from itertools import takewhile
from operator import eq
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from harness.backends.protocol import HARMLESS_TEXT
from tests.loopback import amended, completion, error, events, prompt_of, rows, streamed


def hang_up(request):
    request.transport.abort()
    return completion("Never sent.")


@pytest.mark.parametrize(
    "refusal",
    [
        lambda _: error(400, "This model only support stream mode"),
        lambda _: error(422, "同步调用不可用"),
        lambda _: error(504),
        lambda _: error(500, "upstream took too long"),
        hang_up,
    ],
)
def test_streaming_starts_by_itself_and_keeps_the_store_keys(cli, server, refusal):
    healthy = server.respond
    server.respond = lambda b, request: (
        streamed(healthy(b)) if b.get("stream") else refusal(request)
    )
    cli("run", *server.flags, "--concurrency", 1)
    (row,) = rows()
    assert (row["case_acc"], row["prompt_tokens"], row["served"]) == ("100.00", "1600", "streamer")
    assert len(server.bodies) <= 16 + 3
    server.bodies.clear()
    cli("run", *server.flags)
    assert not server.bodies


def test_a_server_that_takes_no_stream_options_still_streams(cli, server):
    healthy = server.respond

    def respond(body, request):
        if "stream_options" in body:
            return error(422, "Extra inputs are not permitted: stream_options")
        return streamed(healthy(body)) if body.get("stream") else error(400)

    server.respond = respond
    cli("run", *server.flags)
    assert rows()[0]["case_acc"] == "100.00"


@pytest.mark.parametrize(
    "stream", [lambda: error(400, "No streams."), lambda: events({"error": "x"})]
)
def test_a_gateway_hiccup_does_not_trap_a_server_that_cannot_stream(cli, server, stream):
    healthy = server.respond

    def respond(body, request):
        if body.get("stream"):
            return stream()
        return error(502) if len(server.bodies) == 1 else healthy(body)

    server.respond = respond
    cli("run", *server.flags, "--concurrency", 1)
    assert (rows()[0]["case_acc"], len(server.bodies)) == ("100.00", 18)


@pytest.mark.parametrize("complaint", ["'maxItems' is not permitted", "Too many states."])
def test_a_schema_loses_the_bounds_that_a_service_rejects(cli, server, complaint):
    Path("c.csv").write_text("id,facts,defendant,charges\n1,Ann lied and took.,Ann,theft;fraud\n")

    def respond(body, request):
        if "maxItems" in json.dumps(body):
            return error(400, complaint)
        return completion('{"Ann": ["fraud", "theft"]}')

    server.respond = respond
    cli("run", *server.flags, "--dataset", "c.csv", "--decode", "constrained")
    assert rows()[0]["case_acc"] == "100.00"
    assert "enum" in json.dumps(server.bodies[-1]) and "stream" not in server.bodies[-1]


def test_a_budget_that_is_ignored_goes_by_its_older_name(cli, server):
    healthy = server.respond

    def respond(body, request):
        return amended(healthy(body), usage={"completion_tokens": body.get("max_tokens", 900)})

    server.respond = respond
    cli("run", *server.flags, "--max-tokens", 50)
    assert rows()[0]["completion_tokens"] == "800"


def test_a_rejected_field_is_not_advised_as_its_own_remedy(cli, server):
    server.respond = lambda *_: error(400, "No 'max_tokens'. Use 'max_completion_tokens' instead.")
    printed = cli("run", *server.flags, "--request-field", "max_tokens=9", status=1)
    assert "swap it for --max-tokens" in printed and "max_tokens=N" not in printed


def test_several_replies_to_one_request_are_never_bought(cli, server):
    assert "--samples 5" in cli("run", *server.flags, "--request-field", "n=5", status=2)
    assert not server.bodies


def test_azures_old_address_gets_the_new_one(cli, server):
    url = server.url.replace("/v1", "/openai/deployments/x/chat/completions?api-version=2024-10-21")
    assert "127.0.0.1/openai/v1" in cli("run", "--model", "openai/x", "--base-url", url, status=2)


@contextmanager
def socks_proxy(port):
    """Notes the host that each client asks for, and joins it to this loopback port instead."""
    hosts = []

    async def pipe(source, sink):
        while data := await source.read(65536):
            sink.write(data)
        sink.close()

    async def join(client):
        near = await asyncio.open_connection(sock=client)
        far = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(pipe(near[0], far[1]), pipe(far[0], near[1]))

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.recv(256)
            self.request.sendall(b"\5\0")
            hosts.append(self.request.recv(512)[5:-2].decode())
            self.request.sendall(b"\5\0\0\1" + socket.inet_aton("127.0.0.1") + b"\0\0")
            asyncio.run(join(self.request.dup()))

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01]).start()
        try:
            yield f"127.0.0.1:{proxy.server_address[1]}", hosts
        finally:
            proxy.shutdown()


@pytest.mark.parametrize("scheme", ["socks", "socks5", "http"])
def test_a_proxy_serves_other_hosts_and_never_this_machine(cli, server, monkeypatch, scheme):
    for name in [name for name in os.environ if re.search("_proxy$", name, re.IGNORECASE)]:
        monkeypatch.delenv(name)
    port = urlsplit(server.url).port
    with socks_proxy(port) as (address, hosts):
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://{address}")
        cli("run", *server.flags, "--limit", 1)
        assert not hosts
        if scheme != "http":
            cli(
                "run", "--model", "openai/x", "--base-url", "http://models.invalid/v1", "--limit", 1
            )
            assert hosts == ["models.invalid"]


def counting(server, count):
    """`count` gives the tokens reported for a prompt, and whether it was cut."""
    healthy = server.respond

    def respond(body, request):
        tokens, is_cut = count(prompt_of(body))
        reply = completion("No idea.") if is_cut else healthy(body)
        return amended(reply, usage={"prompt_tokens": tokens, "completion_tokens": 5})

    server.respond = respond


@pytest.mark.parametrize("concurrency", [1, 16])
@pytest.mark.parametrize("window", [700, 1024])
def test_a_silent_cut_counts_as_an_overflow(cli, server, window, concurrency):
    def count(prompt):
        tokens = len(prompt) // 3
        return min(tokens, window), tokens > window

    counting(server, count)
    flags = [*server.flags, "--method", "similar-8", "--concurrency", concurrency]
    assert f"cuts prompts to {window:,} tokens" in cli("run", *flags)
    (row,) = rows()
    assert row["case_acc"] == "100.00" and int(row["shortened"]) > 8
    server.bodies.clear()
    cli("run", *flags)
    assert not server.bodies


def without_cached():
    earlier = [""]

    def count(prompt):
        cached = max(len(list(takewhile(bool, map(eq, prompt, other)))) for other in earlier)
        earlier.append(prompt)
        return (len(prompt) - cached) // 3 + 1, False

    return count


@pytest.mark.parametrize(
    ("count", "most_probes"),
    [
        (lambda: lambda prompt: (len(prompt) // 4, False), 0),
        (lambda: lambda prompt: (len(prompt) // 9, False), 9),
        (lambda: lambda prompt: (4096, False), 1),
        (without_cached, 15),
    ],
    ids=["usual", "efficient tokenizer", "made-up count", "cached tokens left out"],
)
def test_whole_prompts_raise_no_alarm(cli, server, count, most_probes):
    counting(server, count())
    cli("run", *server.flags, "--method", "fixed-4", "--method", "fixed-6", "--concurrency", 1)
    assert [(row["case_acc"], row["shortened"]) for row in rows()] == [("100.00", "0")] * 2
    assert len(server.bodies) <= 32 + most_probes
    assert any(prompt_of(body) == HARMLESS_TEXT for body in server.bodies) == bool(most_probes)
