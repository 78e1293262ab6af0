import asyncio
import random
import socket
import time
from collections import Counter
from contextlib import suppress

import pytest
from aiohttp import web

from harness.backends.openai.failures import Passing
from harness.backends.openai.pacing import ERROR_ATTEMPTS, THROTTLED_ATTEMPTS, wait_before_retry
from tests.loopback import completion, error, events, lines_of, prompt_of, rows, scored_facts

NOW = {"retry-after-ms": "1"}
ONLY_TOKENS = {"choices": [{"finish_reason": "stop"}], "usage": {"completion_tokens": 900}}
GEMINI = "content_filter: PROHIBITED_CONTENT"
QUOTED_CASE = {"flagged_input": "He took 90 per day, as the card said 余额不足."}
PARTIAL = {"message": {"content": '{"Lacroix": "th'}}
OVERFLOWS = {
    "openai": lambda: error(400, "Too many tokens.", code="context_length_exceeded"),
    "vllm": lambda: error(400, "This model's maximum context length is 9.", type="BadRequestError"),
    "llama.cpp": lambda: error(400, "Too big.", type="exceed_context_size_error"),
    "unknown": lambda: error(400, "That is more than we take."),
    "transformers": lambda: web.json_response(
        {"detail": "The prompt has 9000 tokens, more than the model's context length."}, status=400
    ),
}


def on_first_case(server, demo, fault):
    healthy, facts = server.respond, demo.splits["test"][0].case.facts
    server.respond = lambda b, r: fault(b, r) if scored_facts(b) == facts else healthy(b)
    return healthy


def drop(body, request):
    request.transport.abort()
    return web.Response()


async def drop_midway(body, request):
    response = web.StreamResponse(headers={"Content-Length": "100"})
    await response.prepare(request)
    await response.write(b'{"choices"')
    request.transport.abort()
    return response


async def hang(body, request):
    await asyncio.sleep(5)


async def drip(body, request):
    response = web.StreamResponse()
    await response.prepare(request)
    with suppress(ConnectionError):
        for _ in range(300):
            await response.write(b" ")
            await asyncio.sleep(0.1)
    return response


PASSING = {
    "throttled": lambda *_: error(429),
    "server error": lambda *_: error(500),
    "gateway page": lambda *_: web.Response(status=502, text="<html>Bad gateway</html>"),
    "garbled": lambda *_: web.Response(text='{"choi', content_type="application/json"),
    "empty body": lambda *_: web.Response(),
    "no choices": lambda *_: web.json_response({"choices": []}),
    "null reply": lambda *_: completion(None),
    "dropped": drop,
    "dropped midway": drop_midway,
    "time-out": hang,
    "dripping": drip,
    "null with tokens": lambda *_: web.json_response(ONLY_TOKENS),
    "error beside content": lambda *_: web.json_response({"choices": [PARTIAL], "error": "Gone"}),
    "error in the choice": lambda *_: web.json_response({"choices": [PARTIAL | {"error": "Gone"}]}),
    "network error": lambda *_: completion('{"Lacroix": "th', "network_error"),
    "unknown finish": lambda *_: completion('{"Lacroix": "th', "upstream_went_away"),
    "stream cut short": lambda *_: events({"choices": [{"delta": PARTIAL["message"]}]}),
    "filter down": lambda *_: error(400, "content filter service is temporarily unavailable"),
    "filter down, other words": lambda *_: error(400, "Our moderation backend fell over."),
    "tokens per minute": lambda *_: error(413, "Request too large on tokens per minute (TPM)"),
    "quota by the minute": lambda *_: error(
        429, "Allocated quota exceeded", type="insufficient_quota"
    ),
}


@pytest.mark.parametrize("fault", PASSING)
def test_a_passing_fault_is_retried(cli, server, demo, fault):
    faults = [PASSING[fault]]
    healthy = on_first_case(server, demo, lambda *args: (faults or [healthy]).pop()(*args))
    started = time.monotonic()
    cli("run", *server.flags, "--timeout", 1)
    assert not faults and time.monotonic() - started < 25
    assert rows()[0]["case_acc"] == "100.00"


@pytest.mark.parametrize("fault", ["server error", "null reply", "network error", "filter down"])
def test_a_lasting_fault_gives_no_row_and_only_it_is_asked_again(cli, server, demo, fault):
    healthy = on_first_case(server, demo, PASSING[fault])
    assert "incomplete" in cli("run", *server.flags, status=1)
    assert (rows(), len(server.bodies)) == ([], 15 + ERROR_ATTEMPTS)
    server.respond, server.bodies = healthy, []
    cli("run", *server.flags)
    assert (rows()[0]["case_acc"], len(server.bodies)) == ("100.00", 1)


def test_throttling_and_server_errors_leave_the_scores_alone(cli, server):
    healthy, rng, served = server.respond, random.Random(0), Counter()

    def respond(body, request):
        served[status := rng.choices([200, 429, 500], [75, 20, 5])[0]] += 1
        return healthy(body) if status == 200 else error(status, headers=NOW)

    server.respond = respond
    cli("run", "--suite", "llm-fewshot", *server.flags)
    assert [row["case_acc"] for row in rows()] == ["100.00"] * 9
    assert served[429] and served[500] and served[200] <= 144


def test_retry_after_is_honoured(cli, server, demo):
    times = []

    def respond(body, request):
        times.append(time.monotonic())
        return error(429, headers={"Retry-After": "1"}) if len(times) == 1 else healthy(body)

    healthy = on_first_case(server, demo, respond)
    cli("run", *server.flags)
    assert times[1] - times[0] >= 1


def test_a_retry_after_of_zero_does_not_use_up_the_attempts():
    failure = Passing("", throttled=True, retry_after=0)
    assert sum(wait_before_retry([failure] * n) for n in range(1, THROTTLED_ATTEMPTS)) > 60


def test_concurrency_falls_under_throttling_and_recovers(cli, server):
    healthy, flying, seen = server.respond, [], []

    async def respond(body, request):
        flying.append(body)
        seen.append(len(flying))
        throttled = len(seen) <= 40
        await asyncio.sleep(0.04)
        flying.pop()
        return error(429, headers=NOW) if throttled else healthy(body)

    server.respond = respond
    cli("run", "--suite", "llm-fewshot", *server.flags, "--concurrency", 12)
    assert max(seen[35:42]) <= 2
    assert 6 < max(seen[80:]) <= 12


def test_an_outage_stops_the_run_early(cli, server):
    server.respond = PASSING["server error"]
    cli("run", "--suite", "llm-fewshot", *server.flags, status=1)
    assert len({prompt_of(body) for body in server.bodies}) < 40


@pytest.mark.parametrize(
    ("response", "kind"),
    [
        (lambda: error(400, code="content_filter"), "filtered"),
        (lambda: error(400, code="data_inspection_failed"), "filtered"),
        (lambda: completion(None, "content_filter"), "filtered"),
        (lambda: completion(None, refusal="I can't help."), "refused"),
        (lambda: completion(None, "length"), "cut_off"),
        (lambda: completion("<think>All of them: theft"), "unreadable"),
        (lambda: completion("Theft, as", "model_length"), "cut_off"),
        (lambda: completion("Theft, as", "MAX_TOKENS"), "cut_off"),
        (lambda: completion("", "model_context_window_exceeded"), "too_long"),
        (lambda: web.json_response({"choices": [{"finish_reason": GEMINI}]}), "filtered"),
        (lambda: web.json_response([{"error": {"message": GEMINI}}], status=400), "filtered"),
        (lambda: error(403, "Input was flagged.", metadata=QUOTED_CASE), "filtered"),
        (lambda: error(403, "Content violates usage guidelines."), "filtered"),
        (lambda: error(200, "Your input was flagged", code=400), "filtered"),
        (lambda: error(400, "无法回答。", code="1301"), "filtered"),
        (OVERFLOWS["openai"], "too_long"),
    ],
)
def test_a_fault_of_the_case_is_stored_and_scored_as_wrong(cli, server, demo, response, kind):
    on_first_case(server, demo, lambda *_: response())
    printed = cli("run", *server.flags)
    (row,) = rows()
    assert (row["cases"], row["case_acc"], row[kind]) == ("16", "93.75", "1")
    assert ("--max-tokens" in printed) == (kind == "cut_off")
    server.bodies.clear()
    cli("run", *server.flags)
    assert not server.bodies


@pytest.mark.parametrize("spelling", OVERFLOWS)
def test_an_overflow_costs_whole_demonstrations(cli, server, demo, spelling):
    def respond(body, request):
        return OVERFLOWS[spelling]() if prompt_of(body).count("Facts:") > 2 else healthy(body)

    healthy = on_first_case(server, demo, respond)
    assert "1 case lost demonstrations" in cli("run", "--method", "similar-4", *server.flags)
    (row,) = rows()
    assert (row["case_acc"], row["shortened"]) == ("100.00", "1")
    assert [len(line["demonstrations"]) for line in lines_of(row)] == [1] + [4] * 15
    stored = 15 if spelling == "unknown" else 16  # a rejection of unknown kind is sent again
    estimate = cli("run", "--method", "similar-4", "--dry-run", *server.flags)
    assert f"total 16 {stored} " in " ".join(estimate.split())


@pytest.mark.parametrize(
    ("response", "said"),
    [
        (lambda: error(401, "Wrong key."), "Wrong key. Check the key, and that --api-key-env"),
        (lambda: error(404, "No such model."), "No such model. Check the name in --model"),
        (lambda: error(429, "Pay up.", type="insufficient_quota"), "Pay up. Add credit"),
        (lambda: error(429, "请充值。", code="1113"), "请充值。. Add credit"),
        (lambda: error(403, "Go away."), "Go away. Check the key"),
        (lambda: error(403, "Suspended for violating our content policy."), "about the account"),
        (lambda: error(400, "Bad 'temperature'."), "Bad 'temperature'. Add --temperature none"),
        (lambda: error(400, "Unknown field."), "Unknown field. Check --request-field"),
    ],
)
def test_a_doomed_run_stops_at_once(cli, server, response, said):
    server.respond = lambda *_: response()
    assert said in cli("run", "--suite", "llm-fewshot", *server.flags, "--concurrency", 2, status=1)
    assert len(server.bodies) <= 4
    assert not rows()


@pytest.mark.parametrize("finish_reason", ["stop", "length"])
def test_a_server_that_ignores_the_schema_never_gets_a_constrained_row(cli, server, finish_reason):
    server.respond = lambda *_: completion("I think it is theft.", finish_reason)
    assert "--decode free" in cli("run", *server.flags, "--decode", "constrained", status=1)
    assert server.bodies[0]["response_format"]["json_schema"]["strict"]
    assert not rows()


def test_a_dead_server_gets_one_message(cli, server):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}/v1"
        printed = cli("run", "--model", "openai/x", "--base-url", url, status=1)
    assert printed.count("Check that the server runs") == 1


def test_one_failing_model_does_not_stop_the_others(cli, server):
    healthy = server.respond
    server.respond = lambda body, _: error(404) if body["model"] == "gone" else healthy(body)
    failing = ["--model", "openai/gone", "--model", "trained/*"]
    assert "openai/gone: " in cli("run", *failing, *server.flags, status=1)
    assert [row["model"] for row in rows()] == ["openai/mock"]


def test_a_400_that_passes_is_not_blamed_on_the_case(cli, server, demo):
    faults = [lambda *_: error(400, "Upstream error.")] * 2
    healthy = on_first_case(server, demo, lambda *args: (faults or [healthy]).pop()(*args))
    cli("run", *server.flags)
    assert rows()[0]["case_acc"] == "100.00"


def test_a_token_budget_that_leaves_no_room_stops_the_run(cli, server):
    server.respond = lambda *_: OVERFLOWS["vllm"]()
    assert "lower --max-tokens" in cli("run", *server.flags, "--max-tokens", 8000, status=1)
    assert not rows()


def test_a_dummy_key_does_not_garble_an_error(cli, server, demo, monkeypatch):
    monkeypatch.setenv("DUMMY", "x")
    on_first_case(server, demo, lambda *_: OVERFLOWS["vllm"]())
    cli("run", *server.flags, "--api-key-env", "DUMMY")
    assert rows()[0]["too_long"] == "1"


@pytest.mark.parametrize("again", [[], ["--fresh"]])
def test_a_fresh_run_resumes_without_the_old_models_replies(cli, server, demo, again):
    cli("run", *server.flags)
    changed = server.respond = lambda *_: completion("No comment.")
    on_first_case(server, demo, PASSING["server error"])
    cli("run", *server.flags, "--fresh", status=1)
    server.respond, server.bodies = changed, []
    cli("run", *server.flags, *again)
    assert ([row["unreadable"] for row in rows()], len(server.bodies)) == (["0", "16"], 1)
    cli("run", *server.flags, "--fresh")
    assert len(server.bodies) == 17
