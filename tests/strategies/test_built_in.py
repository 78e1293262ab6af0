import asyncio
import json
import re
from pathlib import Path

import pytest

from harness.datasets import load_dataset
from harness.prompting.answers import format_answer
from tests.loopback import completion, error, lines_of, prompt_of, rows

NOTES = "Notes that name no offence."


@pytest.fixture
def lawyer(server, demo):
    """Answers a request for JSON with the gold charges of whomever it asks about."""

    def respond(body, request=None):
        text = "\n".join(message["content"] for message in body["messages"])
        example = max(demo.splits["test"], key=lambda e: text.rfind(e.case.facts))
        if "JSON" not in (ask := prompt_of(body).splitlines()[-1]):
            return completion(f"<think>A draft.</think>{NOTES}")
        asked = {name: given for name, given in example.charges.items() if f'"{name}"' in ask}
        reasons = "It could be fraud, but is not.\n" if "syllogism" in prompt_of(body) else ""
        return completion(reasons + format_answer(asked, multi_label=False))

    server.respond = respond
    return server


@pytest.mark.parametrize(
    ("strategy", "decode", "requests"),
    [
        ("direct", "free", 16),
        ("reason", "free", 16),
        ("reason", "constrained", 32),
        ("elements", "free", 32),
        ("elements", "constrained", 32),
        ("per-defendant", "free", 35),
        ("per-defendant", "constrained", 35),
    ],
)
def test_each_strategy_scores_resumes_and_is_counted_ahead(cli, lawyer, strategy, decode, requests):
    command = ["run", *lawyer.flags, "--strategy", strategy, "--decode", decode]
    command += ["--method", "similar-1"]
    assert f"total {requests} 0 " in " ".join(cli(*command, "--dry-run").split())
    cli(*command)
    cli(*command)
    (row,) = rows()
    assert (row["strategy"], row["case_acc"], len(lawyer.bodies)) == (strategy, "100.00", requests)
    assert row["prompt_tokens"] == str(100 * requests)
    recorded = [step["messages"] for line in lines_of(row) for step in line.get("steps", [line])]
    sent = [body["messages"] for body in lawyer.bodies]
    assert sorted(map(json.dumps, recorded)) == sorted(map(json.dumps, sent))


def test_the_judge_sees_the_elements_and_definitions_but_no_thinking(cli, lawyer, demo):
    cli("run", *lawyer.flags, "--strategy", "elements", "--method", "fixed-1", "--limit", 1)
    extract, judge = map(prompt_of, lawyer.bodies)
    assert "Intent: " in extract and "Candidate" not in extract
    assert NOTES in judge and "draft" not in judge
    assert demo.charges[0].definition.splitlines()[0] in judge


def test_a_later_step_that_is_too_long_costs_a_demonstration(cli, lawyer):
    healthy = lawyer.respond

    def respond(body, request):
        is_long = NOTES in prompt_of(body) and prompt_of(body).count("Facts:") > 2
        return error(400, code="context_length_exceeded") if is_long else healthy(body)

    lawyer.respond = respond
    cli("run", *lawyer.flags, "--strategy", "elements", "--method", "fixed-2")
    assert (rows()[0]["case_acc"], rows()[0]["shortened"]) == ("100.00", "16")


def test_a_reply_about_one_defendant_need_not_name_them(cli, server):
    server.respond = lambda *_: completion("Theft")
    cli("run", *server.flags, "--strategy", "per-defendant")
    for line in lines_of(rows()[0], "predictions.jsonl"):
        assert set(map(tuple, line["charges"].values())) == {("theft",)}


@pytest.mark.parametrize("dataset", ["mud", "aci"])
@pytest.mark.parametrize("strategy", ["direct", "reason", "elements", "per-defendant"])
def test_prompts_name_the_cases_own_keys_after_the_shared_prefix(cli, real_data, dataset, strategy):
    flags = ["--dataset", dataset, "--strategy", strategy, "--decode", "constrained", "--json"]
    case = load_dataset(dataset).splits["test"][0].case
    steps = [line for line in cli("prompts", "show", *flags).splitlines() if line[0] == "["]
    text = "\n".join(message["content"] for message in json.loads(steps[-1]))
    assert text.index(f'"{case.defendants[-1] or "charges"}"') > text.index(case.facts)
    assert not re.search(r'"(name|charge|被告人|罪名)"', text)


def test_prompts_show_prints_every_step(cli):
    printed = cli("prompts", "show", "elements")
    assert re.findall(r"step (\w+):", printed) == ["extract", "judge"]
    assert "(the reply to the step extract)" in printed


def test_a_dry_run_says_what_it_can_only_estimate(cli, server):
    printed = cli("run", *server.flags, "--strategy", "elements", "--samples", 3, "--dry-run")
    assert '"judge" quotes a reply yet to come' in printed and "Every sample" in printed
    assert "total 96 0" in " ".join(printed.split()) and not server.bodies


def test_a_template_goes_to_the_strategy_that_it_is_written_for(cli, lawyer):
    cli("prompts", "copy", "reason", "mine")
    both = ["--strategy", "direct", "--strategy", "reason", "--limit", 1]
    cli("run", *lawyer.flags, *both, "--template", "mine")
    found = {(row["strategy"], row["template"]) for row in rows()}
    assert found == {("direct", "default.en"), ("reason", "mine.en")}
    wrong = ["--strategy", "reason", "--template", "definitions"]
    assert "for --strategy direct" in cli("run", *lawyer.flags, *wrong, status=2)


def test_a_fault_in_a_later_step_is_found_before_any_request(cli, server):
    cli("prompts", "copy", "elements")
    path = Path("prompts/elements.en.j2")
    path.write_text(path.read_text().replace("{{ elements }}", "{{ elemnts }}"))
    assert "elements.en.j2, line" in cli("run", *server.flags, "--strategy", "elements", status=2)
    assert not server.bodies


def test_the_order_in_which_replies_arrive_makes_no_new_run(cli, lawyer):
    healthy = lawyer.respond

    async def last_first(body, request):
        await asyncio.sleep(0.3 / len(lawyer.bodies))
        return healthy(body)

    lawyer.respond = last_first
    for _ in range(2):
        cli("run", *lawyer.flags, "--strategy", "per-defendant", "--limit", 1)
    assert len(rows()) == 1
