"""`--batch`, against a loopback service."""

import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from harness import api
from tests.backends.batch_service import BatchService
from tests.loopback import completion, error, oracle, prompt_of, rows, serving

ONE_EACH = ("--price", "openai/mock=10000,100000")  # a batched line costs 1


@pytest.fixture
def service(demo, monkeypatch):
    monkeypatch.setattr("harness.backends.openai.pacing.FIRST_WAIT", 0.001)
    monkeypatch.setattr("harness.backends.openai.batches.service.FIRST_POLL", 0.001)
    monkeypatch.setattr("harness.backends.openai.batches.session.GATHERING_SECONDS", 0.005)
    service = BatchService(oracle(demo))
    with serving(lambda body, _: service.respond(body), service.routes) as service.direct:
        service.command = ("run", *service.direct.flags, "--batch")
        yield service


def submitted(service):
    return [line["custom_id"] for job in service.jobs for line in job]


def journal():
    return list(Path("cache/batches").rglob("*.json"))


def test_a_batch_gives_the_same_run_at_half_the_price(cli, service):
    flags = (*ONE_EACH, "--decode", "constrained", "--limit", 4)
    cli("run", *service.direct.flags, *flags)
    (direct,) = rows()
    shutil.rmtree("cache")
    printed = cli(*service.command, *flags, "--dry-run")
    full = cli("run", *service.direct.flags, *flags, "--dry-run")
    half, whole = (float(text.split("about ")[1].split(". ")[0]) for text in (printed, full))
    assert 2 * half == pytest.approx(whole)

    assert "spent 4.0000" in cli(*service.command, *flags)
    (batched,) = rows()
    assert (batched["run"], batched["acc"]) == (direct["run"], "100.00")
    assert (direct["cost_per_1000"], batched["cost_per_1000"]) == ("2000.0000", "1000.0000")
    assert batched["latency_median"] == ""
    (job,) = service.jobs
    assert sorted(map(str, service.direct.bodies)) == sorted(str(line["body"]) for line in job)
    assert not journal()


@pytest.mark.parametrize(
    ("flags", "sizes"),
    [
        (["--strategy", "elements"], [4, 4]),
        (["--strategy", "per-defendant", "--strategy", "reason"], [9 + 4]),
        (["--samples", 3], [8]),
    ],
)
def test_each_step_of_a_strategy_is_one_job(cli, service, flags, sizes):
    cli(*service.command, "--limit", 4, *flags)
    assert service.sizes == sizes
    assert not service.direct.bodies


def test_restating_is_batched_too(cli, service):
    service.respond = lambda _: completion("After some thought I lean to theft, not to fraud.")
    cli(*service.command, "--limit", 4)
    assert ["<opinion>" in prompt_of(job[0]["body"]) for job in service.jobs] == [False, True]


def test_only_expired_and_failed_lines_are_asked_again(cli, service, demo):
    faults = [None, None, error(500), error(429), completion("")]
    service.respond = lambda body: faults.pop() if faults else oracle(demo)(body)
    cli(*service.command)
    assert service.sizes == [16, 5]
    assert rows()[0]["acc"] == "100.00"


def test_a_line_that_keeps_failing_leaves_no_row(cli, service, demo):
    facts = demo.splits["test"][0].case.facts
    service.respond = lambda body: error(500) if facts in prompt_of(body) else oracle(demo)(body)
    assert "failed in 3 batches" in cli(*service.command, status=1)
    assert (service.sizes, rows()) == ([16, 1, 1], [])


def test_rejected_lines_are_judged_directly(cli, service, demo):
    barred, long = (example.case.facts for example in demo.splits["test"][:2])

    def respond(body):
        if barred in prompt_of(body):
            return error(400, code="content_filter")
        if long in prompt_of(body) and prompt_of(body).count("Facts:") > 1:
            return error(400, code="context_length_exceeded")
        return oracle(demo)(body)

    service.respond = respond
    cli(*service.command, "--method", "fixed-1")
    assert (rows()[0]["filtered"], rows()[0]["shortened"]) == ("1", "1")
    assert service.sizes == [16, 2]  # the shorter prompt, and the barred case alone


def test_a_rejected_setting_stops_with_its_remedy(cli, service):
    service.respond = lambda _: error(400, "temperature does not support 0")
    assert "--temperature none" in cli(*service.command, status=1)
    assert service.sizes == [16]


def test_a_run_never_slides_to_the_full_price(cli, service, demo):
    service.respond = lambda _: error(400, "This model takes no batches")
    service.direct.respond = oracle(demo)
    printed = cli(*service.command, "--method", "zero-shot", "--method", "fixed-1", status=1)
    assert "Drop --batch" in printed
    assert len(service.direct.bodies) < 22


def test_a_cancelled_job_keeps_its_replies_and_is_not_submitted_anew(cli, service, demo):
    unreached = [None] * 6
    service.respond = lambda body: unreached.pop() if unreached else oracle(demo)(body)
    service.ending = lambda _: {"status": "cancelled"}
    assert "ended as cancelled" in cli(*service.command, status=1)
    service.ending = lambda _: {}
    cli(*service.command)
    assert service.sizes == [16, 6]


def test_jobs_shrink_to_the_accounts_queue(cli, service):
    def failed(code):
        return {"status": "failed", "errors": {"data": [{"code": code, "message": "Not so."}]}}

    service.ending = lambda _: failed("invalid_request")
    assert "ended as failed: Not so." in cli(*service.command, status=1)
    service.ending = lambda lines: failed("token_limit_exceeded") if len(lines) > 10 else {}
    cli(*service.command)
    assert service.sizes == [16, 16, 8, 8]


def test_a_job_whose_start_got_no_answer_is_found(cli, service, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai-only")
    cli(*service.command, "--limit", 2)
    service.after_start = lambda: error(502)
    cli(*service.command)
    assert service.sizes == [2, 14]
    assert service.keys == {None}


def test_kill_9_as_the_job_starts_submits_nothing_twice(cli, service):
    process = subprocess.Popen([sys.executable, "-m", "harness", *service.command])
    service.after_start = process.kill
    assert process.wait(60) == -9
    service.after_start = lambda: None
    assert "submitted earlier" in cli(*service.command, "--limit", 3)
    cli("run", *service.direct.flags)  # the lines that the smaller run did not want are stored too
    assert (service.sizes, service.direct.bodies, journal()) == ([16], [], [])


def test_an_outage_keeps_the_job_and_a_lost_job_says_what_to_do(cli, service, monkeypatch):
    monkeypatch.setattr("harness.backends.openai.batches.service.FAILED_POLLS", 1)
    monkeypatch.setattr("harness.backends.openai.pacing.ERROR_ATTEMPTS", 1)
    service.ending = lambda _: 1 / 0  # the server answers with HTTP 500
    assert "kept failing" in cli(*service.command, status=1)
    service.batches.clear()
    (record,) = journal()
    assert str(record) in cli(*service.command, status=1)
    assert service.sizes == [16]


def test_two_commands_share_one_job(service):
    settings = {"base_url": service.direct.url, "batch": True}
    found = []
    threads = [
        threading.Thread(target=lambda: found.append(api.evaluate("openai/mock", **settings)))
        for _ in range(2)
    ]
    service.is_held = True
    for thread in threads:
        thread.start()
    threads[0].join(0.5)
    service.is_held = False
    for thread in threads:
        thread.join()
    assert [one.acc[0] for one in found] == [100, 100]
    assert service.sizes == [16]


def test_a_job_holds_only_what_the_cap_can_pay_at_worst(cli, service):
    command = (*service.command, "--price", "openai/mock=0,200000")  # 1 a line, and 2 at worst
    assert "Add --max-tokens" in cli(*command, "--max-cost", 9, status=2)
    printed = cli(*command, "--max-tokens", 20, "--max-cost", 9, status=1)
    assert "spent 8.0000" in printed
    assert service.sizes == [4, 2, 1, 1]
    cli(*command, "--max-tokens", 20, "--max-cost", 20)
    assert len(submitted(service)) == len(set(submitted(service))) == 16


def test_rerun_and_rescore_keep_a_batched_runs_prices(cli, service):
    cli(*service.command, *ONE_EACH, "--limit", 2, "--max-tokens", 20)
    cli("run", *service.direct.flags, "--limit", 2, "--max-tokens", 20)  # with no price
    service.respond = lambda _: completion("arson")
    assert "spent 2.0000" in cli("rerun", "mock", "--fresh", "--batch", "--max-cost", 99)
    cli("rescore")
    assert [row["cost_per_1000"] for row in rows()] == ["1000.0000"] * 2
    assert (service.sizes, service.direct.bodies) == ([2, 2], [])


def test_without_a_batch_api(cli, server):
    assert "drop --batch" in cli("run", *server.flags, "--batch", status=1)
    assert "--batch needs --model openai/" in cli("run", "--model", "hf/x", "--batch", status=2)
