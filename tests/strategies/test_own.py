"""A user's strategy, as FILE.py:NAME."""

import asyncio
import re
from pathlib import Path

import pytest

from harness import api
from tests.loopback import completion, error, lines_of, prompt_of, rows

DOCS = Path(__file__).parents[2] / "docs"
TWO_STEP = """\
async def two_step(case, llm):
    notes = await llm.ask(f"What did each defendant do?\\n\\n{case.facts}")
    return await llm.ask(f"{case.facts}\\n\\n{notes}\\n\\nGive each one of: {', '.join(llm.charges)}")
"""  # noqa: E501


@pytest.fixture
def run(cli, server):
    server.respond = lambda *_: completion("theft")

    def run_source(source, *flags, status=0):
        Path("mine.py").write_text(source)
        name = re.findall(r"def (\w+)\(case, llm", source)[0]
        return cli("run", *server.flags, "--strategy", f"mine.py:{name}", *flags, status=status)

    return run_source


def test_it_is_stored_recorded_and_known_by_its_source(run, server):
    assert "total 32 0" in " ".join(run(TWO_STEP, "--dry-run").split())
    run(TWO_STEP)
    run(TWO_STEP)
    (row,) = rows()
    assert (row["strategy"], len(server.bodies)) == ("mine.py:two_step", 32)
    assert [step["step"] for step in lines_of(row)[0]["steps"]] == ["1", "2"]
    run(TWO_STEP + "# edited\n")
    assert (len(rows()), len(server.bodies)) == (2, 32)


def test_its_cases_run_at_once(run, server):
    flying, most = [], []

    async def respond(body, request):
        flying.append(body)
        most.append(len(flying))
        await asyncio.sleep(0.1)
        flying.pop()
        return completion("theft")

    server.respond = respond
    run(TWO_STEP, "--concurrency", 8)
    assert 4 < max(most) <= 8


def test_an_exception_names_line_and_case_and_loses_no_reply(run, server):
    source = """\
async def brittle(case, llm):
    reply = await llm.ask(case.facts)
    if case.id == "test-3":
        1 / 0
    return reply
"""
    printed = run(source, "--strategy", "direct", status=2)
    assert "mine.py, line 4, case test-3: ZeroDivisionError" in printed
    assert [row["strategy"] for row in rows()] == ["direct"]
    run(source.replace("1 / 0", "pass"))
    assert len(server.bodies) == len(set(map(prompt_of, server.bodies))) == 32


def test_catching_a_failure_of_the_service_gives_no_score(run, server):
    server.respond = lambda *_: error(500)
    source = """\
async def careless(case, llm):
    try:
        return await llm.ask(case.facts)
    except Exception:
        return "theft"
"""
    assert "incomplete" in run(source, "--limit", 2, status=1)
    assert not rows()


def test_a_dry_run_survives_a_strategy_that_parses_replies(run):
    source = (
        "import json\nasync def f(case, llm):\n    return json.loads(await llm.ask(case.facts))"
    )
    assert "more or fewer requests" in run(source, "--dry-run")


@pytest.mark.parametrize(
    ("body", "flags", "message"),
    [
        ("return 7", [], "mine.py:f returned 7 for case test-"),
        ("pass", [], "returned None"),
        ("return dict.fromkeys(case.defendants, 3)", [], "Return a reply's text"),
        ("return {'Nobody': 'theft'}", [], 'has no defendant "Nobody"'),
        ("return await llm.ask(case)", [], "mine.py, line 2, case test-"),
        ("return llm.ask('x').close()", [], "returned None"),
        ("return await llm.ask(llm.render('nope'))", [], "No template or file"),
        ("return (", [], "SyntaxError"),
        ("raise SystemExit", [], "line 2"),
        ("return await llm.ask(case.facts)", ["--method", "fixed-1"], "never uses llm.demonstr"),
        ("return await llm.ask(case.facts)", ["--decode", "constrained"], "never uses llm.answer"),
        ("return await llm.ask(case.facts)", ["--candidates", "similar:2"], "never uses llm.charg"),
    ],
)
def test_nonsense_gets_one_message_and_no_row(run, body, flags, message):
    assert run(f"async def f(case, llm):\n    {body}\n", *flags, status=2).count(message) == 1
    assert not rows()


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("mine.py:tow_step", "It has: two_step, plain"),
        ("mine.py", "FILE.py:NAME"),
        ("mine.py:plain", "must be a coroutine"),
        ("gone.py:f", "no such file"),
        ("reasn", 'Did you mean "reason"?'),
    ],
)
def test_a_missing_function_is_named(cli, server, spec, message):
    Path("mine.py").write_text(f"{TWO_STEP}\ndef plain(case, llm): ...")
    assert message in cli("run", *server.flags, "--strategy", spec, status=2)


def test_the_api_takes_the_coroutine_itself(server):
    async def relay(case, llm):
        return await llm.answer(llm.render())

    frame = api.evaluate("openai/mock", strategy=relay, base_url=server.url, method="fixed-1")
    assert (frame.strategy[0], frame.case_acc[0]) == ("relay", 100)


def test_the_examples_in_the_docs_run(run, server):
    blocks = re.findall(r"```python\n(.*?)```", (DOCS / "strategies.md").read_text("utf-8"), re.S)
    assert all(len(block.splitlines()) < 20 for block in blocks)
    run("\n".join(blocks), "--method", "similar-1", "--retriever", "mine.py:by_length")
    assert rows()[0]["variant"] == "retriever-mine.py:by_length"


RETRYING = """\
async def retrying(case, llm):
    while "theft" not in (reply := await llm.ask(case.facts)):
        pass
    return reply
"""


def test_a_prompt_that_is_sent_again_gets_a_reply_of_its_own(run, server):
    server.respond = lambda *_: completion("theft" if len(server.bodies) > 2 else "Hm.")
    flags = ["--temperature", 0.7, "--limit", 1]
    assert "total 1 0" in " ".join(run(RETRYING, *flags, "--dry-run").split())
    for _ in range(2):
        run(RETRYING, *flags)
    assert (len(server.bodies), len(rows())) == (3, 1)


def test_a_strategy_that_never_stops_asking_is_stopped(run, server):
    server.respond = lambda *_: completion("Hm.")
    assert "keeps asking about case" in run(RETRYING, "--limit", 1, status=2)


def test_a_reply_that_is_cut_off_ends_a_task_group_that_retries(run, server):
    source = """\
import asyncio
async def stubborn(case, llm):
    async def insist():
        while True:
            try:
                return await llm.ask(case.facts)
            except Exception:
                continue
    async with asyncio.TaskGroup() as group:
        task = group.create_task(insist())
    return task.result()
"""
    server.respond = lambda *_: completion("the", "length")
    assert "cut off" in run(source, "--limit", 2, status=1)


def test_an_exception_stops_the_branch_beside_it_and_keeps_its_replies(run, server):
    source = """\
import asyncio
async def forked(case, llm):
    async def long():
        for number in range(50):
            await llm.ask(f"{number} {case.facts}")
    async def short():
        await llm.ask(case.facts)
        1 / 0
    await asyncio.gather(long(), short())
    return "theft"
"""
    run(source, "--limit", 4, status=2)
    assert len(server.bodies) < 20
    run(source.replace("1 / 0", "pass"), "--limit", 4)
    assert len(server.bodies) == 4 * 51
