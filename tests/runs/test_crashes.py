"""The real command, in processes of its own."""

import asyncio
import os
import random
import resource
import signal
import subprocess
import sys
import time
from functools import partial

from tests.loopback import oracle, prompt_of, rows

CONCURRENCY = 4


def start(server, *flags, **popen):
    command = [sys.executable, "-m", "harness", "run", *server.flags, *map(str, flags)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **popen)


def finish(process, status=0):
    printed = process.communicate(timeout=120)[0].decode()
    assert process.returncode == status, printed
    assert "Traceback" not in printed
    return printed


def signal_after(server, requests, number, *flags):
    healthy, target = server.respond, len(server.bodies) + requests

    async def respond(body, request):
        await asyncio.sleep(0.02)
        return healthy(body)

    server.respond = respond
    # A shell's background jobs inherit an ignored Ctrl-C.
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    process = start(server, "--concurrency", CONCURRENCY, *flags, preexec_fn=heed_ctrl_c)
    while len(server.bodies) < target and process.poll() is None:
        time.sleep(0.002)
    process.send_signal(number)
    server.respond = healthy
    return process


def test_after_ten_kills_only_requests_in_flight_are_repeated(server):
    flags = ["--split", "train", *(f"--method=fixed-{n}" for n in (1, 2, 3, 4))]
    rng = random.Random(0)
    for _ in range(10):
        finish(signal_after(server, rng.randint(5, 20), signal.SIGKILL, *flags), -signal.SIGKILL)
    finish(start(server, *flags))
    assert [row["case_acc"] for row in rows()] == ["100.00"] * 4
    assert len({prompt_of(body) for body in server.bodies}) == 240
    assert len(server.bodies) <= 240 + 10 * CONCURRENCY


def test_ctrl_c_stops_the_spending_and_loses_no_reply(server):
    process = signal_after(server, 20, signal.SIGINT, "--split", "train")
    assert "The same command resumes" in finish(process, 130)
    assert len(server.bodies) < 60
    finish(start(server, "--split", "train"))
    assert len(server.bodies) <= 60 + CONCURRENCY


def test_processes_share_one_results_folder_and_one_store(server):
    for process in [start(server, "--method", f"fixed-{n}") for n in (1, 2, 2)]:
        finish(process)
    assert sorted((r["method"], r["case_acc"]) for r in rows()) == [
        ("fixed-1", "100.00"),
        ("fixed-2", "100.00"),
    ]


def test_a_full_disk_leaves_the_results_whole(server):
    def cramp():
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))

    finish(start(server))
    before = rows()
    assert "harness: " in finish(start(server, "--split", "train", preexec_fn=cramp), 1)
    assert rows() == before
    finish(start(server, "--split", "train"))
    assert [row["case_acc"] for row in rows()] == ["100.00"] * 2


def test_chinese_survives_a_locale_that_is_not_utf8(server, real_data):
    from harness.datasets import load_dataset

    server.respond = oracle(load_dataset("mud"))
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    finish(start(server, "--dataset", "mud", "--limit", 5, env=os.environ | locale))
    assert rows()[0]["case_acc"] == "100.00"
