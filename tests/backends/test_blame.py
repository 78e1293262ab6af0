"""A rejection counts against a case only where the run shows the case to be its cause."""

import json
import random
import sqlite3
from contextlib import closing

import pytest
from aiohttp import web

from harness.backends.protocol import HARMLESS_TEXT
from tests.loopback import amended, completion, error, lines_of, prompt_of, rows, scored_facts

SILENCE = {"choices": [{"finish_reason": "stop"}], "usage": {"completion_tokens": 900}}
ONE_AT_A_TIME = ["--concurrency", 1]


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr("harness.backends.openai.pacing.LONGEST_WAIT", 0.004)


def fail(server, is_hit, response):
    healthy = server.respond
    server.respond = lambda body, _: response() if is_hit(body) else healthy(body)
    return healthy


def is_a_case(body):
    return prompt_of(body) != HARMLESS_TEXT


def among_first(demo, count):
    facts = {example.case.facts for example in demo.splits["test"][:count]}
    return lambda body: any(text in prompt_of(body) for text in facts)


def in_store(statement, *values):
    with closing(sqlite3.connect("cache/replies.sqlite", isolation_level=None)) as store:
        return store.execute(statement, values).fetchall()


def stored_outcomes():
    return [json.loads(reply)["outcome"] for (reply,) in in_store("SELECT reply FROM replies")]


def assert_clean_row(cli, server, *flags):
    cli("run", *server.flags, *flags)
    (row,) = rows()
    assert (row["case_acc"], row["shortened"], row["replaced"]) == ("100.00", "0", "0")


@pytest.mark.parametrize("method", ["zero-shot", "fixed-2"])
@pytest.mark.parametrize(
    ("response", "said"),
    [
        (lambda: error(400, "Provider returned error"), "Provider returned error"),
        (lambda: error(403, "Suspended for violating our content policy"), "Suspended"),
        (lambda: error(400, "The content filter has no licence."), "no licence"),
        (lambda: completion(None, "content_filter"), "content filter"),
        (lambda: completion(None, reasoning_content="Theft."), "only in its reasoning"),
        (lambda: error(413, "Too many tokens per minute for your tier"), "account's limit"),
    ],
)
def test_an_outage_that_spares_short_text_leaves_no_row_and_no_trace(
    cli, server, method, response, said
):
    healthy = fail(server, is_a_case, response)
    assert said in cli("run", *server.flags, "--method", method, status=1)
    assert (rows(), stored_outcomes()) == ([], [])
    server.respond = healthy
    assert_clean_row(cli, server, "--method", method)


def test_a_server_that_puts_every_answer_in_its_reasoning_is_stopped_early(cli, server):
    server.respond = lambda *_: completion(None, reasoning="Theft.")
    printed = cli("run", "--suite", "llm-fewshot", *server.flags, *ONE_AT_A_TIME, status=1)
    assert "only in its reasoning" in printed and "reasoning parser" in printed
    assert len(server.bodies) < 10


@pytest.mark.parametrize(
    "response", [lambda: error(400, "Oops."), lambda: error(400, code="content_filter")]
)
def test_an_outage_in_the_last_few_cases_is_not_theirs(cli, server, response):
    healthy = fail(server, lambda body: len(server.bodies) > 14 and is_a_case(body), response)
    assert "incomplete" in cli("run", *server.flags, *ONE_AT_A_TIME, status=1)
    assert stored_outcomes() == ["answered"] * 14
    server.respond = healthy
    assert_clean_row(cli, server)


def test_a_suspension_in_the_last_few_cases_stops_the_run(cli, server):
    fail(server, lambda _: len(server.bodies) > 14, lambda: error(403, "Banned: content policy."))
    assert "Banned" in cli("run", *server.flags, *ONE_AT_A_TIME, status=1)
    assert stored_outcomes() == ["answered"] * 14


@pytest.mark.parametrize(
    "response", [lambda: error(400, "Oops."), lambda: web.json_response(SILENCE)]
)
def test_failures_at_random_leave_the_score_alone(cli, server, response):
    rng = random.Random(1)
    fail(server, lambda _: rng.random() < 0.3, response)
    assert_clean_row(cli, server, "--method", "similar-2", *ONE_AT_A_TIME)


def test_a_quota_error_amid_successes_is_throttling(cli, server):
    quota = {"message": "Slow down.", "type": "insufficient_quota"}
    fail(server, lambda _: len(server.bodies) % 3 == 0, lambda: error(429, **quota))
    assert_clean_row(cli, server, *ONE_AT_A_TIME)


@pytest.mark.parametrize(
    ("response", "kind"),
    [
        (lambda: error(400, "We would rather not."), "refused"),
        (lambda: error(421, "We would rather not."), "refused"),
        (lambda: error(403, "We would rather not."), "filtered"),
        (lambda: error(500, "sensitive_words_detected"), "filtered"),
        (lambda: web.json_response({"promptFeedback": {"blockReason": "SAFETY"}}), "filtered"),
        (lambda: web.json_response(SILENCE), "unreadable"),
    ],
)
def test_a_rare_failure_of_unknown_kind_is_counted_and_asked_again(
    cli, server, demo, response, kind
):
    healthy = fail(server, among_first(demo, 1), response)
    cli("run", *server.flags)
    assert [(row["case_acc"], row[kind]) for row in rows()] == [("93.75", "1")]
    server.respond, server.bodies = healthy, []
    cli("run", *server.flags)
    assert len(server.bodies) == 1
    assert "100.00" in [row["case_acc"] for row in rows()]


@pytest.mark.parametrize(("count", "status", "kept"), [(3, 0, 3), (4, 1, 0)])
def test_more_than_a_fifth_filtered_is_no_row(cli, server, demo, count, status, kept):
    fail(server, among_first(demo, count), lambda: error(400, code="content_filter"))
    cli("run", *server.flags, status=status)
    assert stored_outcomes().count("filtered") == kept
    assert [row["filtered"] for row in rows()] == ([] if status else ["3"])


@pytest.mark.parametrize(("count", "status"), [(8, 0), (9, 1)])
def test_more_than_half_cut_off_is_no_row(cli, server, demo, count, status):
    fail(server, among_first(demo, count), lambda: completion("Let me see", "length"))
    assert "aise --max-tokens" in cli("run", *server.flags, status=status)
    assert [row["cut_off"] for row in rows()] == ([] if status else ["8"])


def test_a_models_own_refusals_are_its_score(cli, server):
    server.respond = lambda *_: completion(None, refusal="I can't help.")
    cli("run", *server.flags)
    assert rows()[0]["refused"] == "16"


def test_a_hopeless_run_stops_spending(cli, server, tmp_path):
    lines = (f"{n},Ann took bag {n}.,Ann,{('theft', 'fraud')[n % 2]}\n" for n in range(200))
    (tmp_path / "many.csv").write_text("id,facts,defendant,charges\n" + "".join(lines))
    server.respond = lambda *_: completion("Let me see", "length")
    cli("run", *server.flags, "--dataset", "many.csv", "--concurrency", 4, status=1)
    assert len(server.bodies) < 30


@pytest.mark.parametrize(
    ("count", "old"),
    [
        (16, {"text": "HTTP 400: Down.", "outcome": "filtered"}),
        (1, {"text": "HTTP 400: Oops.", "outcome": "refused", "may_be_too_long": True}),
        (1, {"text": "HTTP 400: content filter temporarily unavailable", "outcome": "filtered"}),
        (1, {"text": "HTTP 403: account suspended: content policy", "outcome": "filtered"}),
        (1, {"text": "HTTP 413: over 6000 tokens per minute", "outcome": "too_long"}),
        (1, {"text": "", "outcome": "answered", "completion_tokens": 900}),
    ],
)
def test_an_outage_in_an_old_store_is_asked_again(cli, server, count, old):
    cli("run", *server.flags)
    chosen = "SELECT key FROM replies LIMIT ?"
    in_store(f"UPDATE replies SET reply = ? WHERE key IN ({chosen})", json.dumps(old), count)
    assert_clean_row(cli, server)
    assert len(server.bodies) == 16 + count


@pytest.mark.parametrize(
    "response",
    [
        lambda: error(400, code="content_filter"),
        lambda: completion(None, "content_filter"),
        lambda: error(400, "We would rather not."),
    ],
)
def test_a_rejected_demonstration_is_replaced(cli, server, demo, response):
    cli("run", *server.flags, "--method", "fixed-3")
    barred, *others = lines_of(rows()[0])[0]["demonstrations"]
    (facts,) = (e.case.facts for e in demo.splits["train"] if e.case.id == barred)
    fail(server, lambda body: facts in prompt_of(body), response)
    for _ in ("asked", "stored"):
        assert "demonstration replaced" in cli("run", *server.flags, "--method", "fixed-2")
        (row,) = (row for row in rows() if row["method"] == "fixed-2")
        assert (row["case_acc"], row["replaced"], row["shortened"]) == ("100.00", "16", "0")
        assert all(line["demonstrations"] == others for line in lines_of(row))


def test_an_overflow_in_unknown_words_shortens_the_long_prompts(cli, server):
    cli("run", *server.flags, "--method", "similar-4")
    lengths = sorted(len(prompt_of(body)) for body in server.bodies)
    limit = lengths[7]
    too_long = [length for length in lengths if length > limit]
    fail(server, lambda body: len(prompt_of(body)) > limit, lambda: error(400, "No."))
    cli("run", "--model", "openai/b", "--base-url", server.url, "--method", "similar-4")
    (row,) = (row for row in rows() if row["model"] == "openai/b")
    assert (row["case_acc"], row["shortened"]) == ("100.00", str(len(too_long)))


def test_shortening_does_not_hide_rejections_that_length_cannot_explain(cli, server, demo):
    hit = {example.case.facts for example in demo.splits["test"][:6]}

    def is_hit(body):
        return scored_facts(body) in hit and prompt_of(body).count("Facts:") > 2

    fail(server, is_hit, lambda: error(400, "No."))
    assert "6 of 16 cases were rejected" in cli(
        "run", *server.flags, "--method", "similar-6", status=1
    )


def test_a_few_shot_row_is_never_made_of_zero_shot_replies_by_an_unknown_error(cli, server):
    fail(server, lambda body: prompt_of(body).count("Facts:") > 1, lambda: error(400, "No."))
    assert "no demonstrations left" in cli("run", *server.flags, "--method", "fixed-2", status=1)


def serve_as(server, name):
    healthy = server.respond
    server.respond = lambda body, _: amended(healthy(body), model=name())


def test_two_served_models_never_share_a_row(cli, server):
    names = ["v1"]
    serve_as(server, lambda: names[len(server.bodies) % len(names)])
    cli("run", *server.flags, "--limit", 8)
    assert rows()[0]["served"] == "v1"
    names[:] = ["v2"]
    assert "never blends" in cli("run", *server.flags, status=1)
    names[:] = ["v2", "v3"]
    assert "never blends" in cli("run", *server.flags, "--fresh", status=1)
    names[:] = ["v4"]
    cli("run", *server.flags, "--fresh")
    assert sorted(row["served"] for row in rows()) == ["v1", "v4"]


def test_one_model_may_be_spelled_in_several_ways(cli, server):
    names = ["Org/Model-7B", "org/model-7b@main", "model-7b:latest", "route/org/model-7b", ""]
    serve_as(server, lambda: names[len(server.bodies) % len(names)])
    assert_clean_row(cli, server)


def test_a_servers_escape_codes_never_reach_the_terminal(cli, server):
    server.respond = lambda *_: error(404, "\x1b]0;title\x07\x9b2Jgone")
    printed = cli("run", *server.flags, status=1)
    assert r"\x1b]0;title\x07\x9b2Jgone" in printed
    assert printed.replace("\n", "").isprintable()
