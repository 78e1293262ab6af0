"""Prices, the cost and latency of a row, the dry run's total, and `--max-cost`."""

import asyncio
import json
import re
from pathlib import Path

import pytest

from harness import api
from harness.backends.asking import Exchange, Question
from harness.backends.protocol import Reply
from harness.cases import Prediction
from harness.runs.usage import Usage
from harness.strategies.driver.answer import Answer
from tests.loopback import amended, completion, error, oracle, prompt_of, rows

# A loopback reply counts 100 + 10 tokens, so at these prices a request costs 1.
ONE_EACH = ("--price", "openai/mock=5000,50000")


def spent(printed):
    total, requests = re.search(r"spent ([\d.]+) on (\d+) requests", printed).groups()
    return float(total), int(requests)


def test_a_price_costs_stored_replies_and_leaves_the_run_as_it_is(cli, server, demo):
    usage = {
        "prompt_tokens": 1000,
        "completion_tokens": 200,
        "prompt_tokens_details": {"cached_tokens": 600},
        "completion_tokens_details": {"reasoning_tokens": 150},
    }
    server.respond = lambda body, _: amended(oracle(demo)(body), usage=usage)
    cli("run", *server.flags)
    (unpriced,), sent = rows(), len(server.bodies)
    assert (unpriced["cached_tokens"], unpriced["reasoning_tokens"]) == ("9600", "2400")
    assert unpriced["cost_per_1000"] == ""

    printed = cli("run", *server.flags, "--price", "openai/mock=2,10,0.5")
    assert "1,000 cases cost 3.1000" in printed  # 400 × 2 + 600 × 0.5 + 200 × 10 a case
    assert "spent" not in printed
    assert rows() == [unpriced | {"cost_per_1000": "3.1000"}]
    record = json.loads(next(Path("results").rglob("run.json")).read_text())
    assert record["prices"] == {"openai/mock": {"input": 2, "output": 10, "cached": 0.5}}
    cli("run", *server.flags, "--input-price", 0.002, "--output-price", 0.001)
    cli("run", *server.flags)
    assert rows() == [unpriced | {"cost_per_1000": "0.0022"}]
    assert len(server.bodies) == sent


@pytest.mark.parametrize(
    ("usage", "cost"),
    [
        ({"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 400}, 400),
        ({"prompt_tokens": 100, "completion_tokens": 10, "prompt_tokens_details": []}, 110),
        (None, None),
    ],
)
def test_odd_counts(server, demo, usage, cost):
    server.respond = lambda body, _: amended(oracle(demo)(body), usage=usage)
    prices = {"openai/mock": (1000, 1000)}
    row = api.evaluate("openai/mock", base_url=server.url, price=prices, limit=2).iloc[0]
    assert row.cost_per_1000 == cost


def test_each_member_and_the_reader_have_their_own_price(cli, server, demo):
    def respond(body, _):
        if body["model"] == "big":
            return completion("Well, after some thought I lean to theft, though fraud is close.")
        return oracle(demo)(body)

    server.respond = respond
    Path("suite.toml").write_text(
        f'base_url = "{server.url}"\nensemble = true\nreader = "openai/reader"\n'
        'model = [{ model = "openai/small", input_price = 10, output_price = 0 }, "openai/big"]\n'
        'price = { "openai/big" = [100, 0] }\n'
    )
    assert "openai/reader gets no cost" in cli("run", "--suite", "suite.toml")
    assert rows()[0]["cost_per_1000"] == ""
    cli("run", "--suite", "suite.toml", "--price", "openai/reader=1000,0")
    assert rows()[0]["cost_per_1000"] == "111.0000"


@pytest.mark.parametrize(("below", "cost"), [(0.5, 250), (0, 0)])
def test_a_cascade_costs_what_it_escalates(server, demo, below, cost):
    doubtful = {example.case.id for example in demo.splits["test"][:4]}

    def first(case):
        sure = dict.fromkeys(case.defendants, 0.4 if case.id in doubtful else 1.0)
        return Prediction(case.id, dict.fromkeys(case.defendants, ("theft",)), confidence=sure)

    settings = {"base_url": server.url, "input_price": 5000, "output_price": 50000}
    found = api.evaluate(first, escalate="openai/mock", below=below, **settings)
    assert found.cost_per_1000[0] == cost


def test_latency_is_a_requests_own_and_outlasts_the_store(cli, server, demo):
    async def respond(body, _):
        await asyncio.sleep(0.3 if len(server.bodies) == 5 else 0.02)
        return oracle(demo)(body)

    server.respond = respond
    cli("run", *server.flags, "--concurrency", 1, "--limit", 8)
    (row,) = rows()
    assert 0.02 <= float(row["latency_median"]) < 0.2 <= float(row["latency_p95"])
    cli("run", *server.flags, "--limit", 8)
    assert rows() == [row]


def test_steps_add_up_and_a_steps_requests_go_together():
    timed = [("extract", 1.0), ("judge", 2.0), ("judge", 5.0)]
    sent = [Exchange(Question(step, []), Reply("x", latency=s), "store") for step, s in timed]
    usage = Usage()
    usage.add(Answer(Prediction("1", {}), exchanges=tuple(sent)))
    assert usage.fields(is_priced=False)["latency_median"] == 6


def test_the_cap_stops_within_the_requests_in_flight_and_resumes(cli, server):
    command = ("run", *server.flags, *ONE_EACH, "--strategy", "per-defendant", "--concurrency", 3)
    printed = cli(*command, "--max-cost", 5, status=1)
    assert "--max-cost 5 is reached" in printed
    assert 5 <= len(server.bodies) <= 7
    assert spent(printed) == (len(server.bodies), len(server.bodies))
    assert not rows()
    cli(*command, "--max-cost", 100)
    prompts = list(map(prompt_of, server.bodies))
    assert len(prompts) == len(set(prompts)) == int(rows()[0]["defendants"])
    cli(*command, "--max-cost", 0)


def test_the_cap_waits_for_a_slow_reply_about_another_defendant(cli, server, demo):
    async def respond(body, _):
        await asyncio.sleep(0.3 if len(server.bodies) == 1 else 0)
        return oracle(demo)(body)

    server.respond = respond
    command = ("run", *server.flags, *ONE_EACH, "--strategy", "per-defendant", "--concurrency", 2)
    printed = cli(*command, "--max-cost", 1, status=1)
    assert spent(printed) == (2, 2) and len(server.bodies) == 2


def test_one_cap_covers_every_model(cli, server):
    other = ("--model", "openai/other", "--price", "openai/other=5000,50000")
    cli("run", *server.flags, *ONE_EACH, *other, "--max-cost", 20, "--concurrency", 1, status=1)
    assert len(server.bodies) == 20
    assert [row["model"] for row in rows()] == ["openai/mock"]


def test_controls_restatements_and_useless_replies_are_all_counted(cli, server, demo):
    barred, silent, wordy = (example.case.facts for example in demo.splits["test"][:3])
    paid = []

    def respond(body, _):
        if barred in prompt_of(body):
            return error(400, code="content_filter")
        paid.append(body)
        if silent in prompt_of(body):
            return amended(completion(None), usage={"prompt_tokens": 100, "completion_tokens": 10})
        if wordy in prompt_of(body):
            return completion("Well, after some thought I lean to theft, though fraud is close.")
        return oracle(demo)(body)

    server.respond = respond
    printed = cli("run", *server.flags, *ONE_EACH, "--concurrency", 1)
    assert len(paid) > int(rows()[0]["prompt_tokens"]) / 100 + 6  # six silent ones, and controls
    assert any("<opinion>" in prompt_of(body) for body in paid)
    assert spent(printed) == (len(paid), len(paid))


def test_the_cap_holds_against_a_server_that_counts_nothing(cli, server, demo):
    server.respond = lambda body, _: amended(oracle(demo)(body), usage=None)
    printed = cli("run", *server.flags, *ONE_EACH, "--max-cost", 5, "--concurrency", 1, status=1)
    assert "no token counts" in printed
    assert len(server.bodies) < 5


@pytest.mark.parametrize("strategy", ["direct", "elements"])
def test_the_worst_case_bounds_the_dearest_service(cli, server, strategy):
    prose = "Well, after some thought I lean to theft, though fraud is close."

    def respond(body, _):
        usage = {"prompt_tokens": len(prompt_of(body).encode()), "completion_tokens": 64}
        return amended(completion(prose), usage=usage)

    server.respond = respond
    command = ("run", *server.flags, "--price", "openai/mock=1000,3000", "--strategy", strategy)
    command += ("--limit", 3)
    assert "give each model --max-tokens" in cli(*command, "--dry-run")
    printed = cli(*command, "--max-tokens", 64, "--dry-run")
    total, worst = map(
        float, re.search(r"about ([\d.]+)\. Worst case: ([\d.]*\d)", printed).groups()
    )
    real, _ = spent(cli(*command, "--max-tokens", 64))
    assert total < real <= worst < 2 * real


def test_a_dry_run_totals_models_and_counts_an_unseeded_row_once(cli, server):
    settings = {"base_url": server.url, "seed": [0, 1], "dry_run": True}
    prices = {"openai/a": (1000, 0), "openai/b": (3000, 0)}
    found = api.evaluate(list(prices), price=prices, **settings)
    tokens = found.prompt_tokens[0]
    assert list(found.cost) == pytest.approx([tokens / 1000, 3 * tokens / 1000])
    command = ("run", "--model", "openai/a", "--model", "openai/b", "--base-url", server.url)
    command += ("--dry-run", "--price", "openai/a=1000,0")
    assert "no total" in cli(*command)
    assert f"Total: about {4 * tokens / 1000:.4f}" in cli(*command, "--price", "openai/b=3000,0")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--max-cost", 1], "needs the price of openai/mock"),
        (["--input-price", 1], "needs both"),
        (["--price", "openai/mock=1"], "two or three prices"),
        (["--price", "openai/mock=$1,$2"], "valid number"),
        (["--price", "openai/mock=-1,2"], "greater than or equal to 0"),
    ],
)
def test_bad_prices(cli, server, flags, message):
    assert message in cli("run", *server.flags, *flags, status=2)
    assert not server.bodies
