import json
import shutil
from pathlib import Path

import pytest

from harness import api
from harness.datasets import load_dataset
from harness.datasets.named import NAMED
from tests.loopback import completion, lines_of, oracle, prompt_of, rows


@pytest.fixture(autouse=True)
def own():
    shutil.copytree(NAMED["demo"].folder, "own")


def edit(name, change):
    path = Path("own", name)
    records = [json.loads(line) for line in path.read_text().splitlines()]
    change(records)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def add_alias(charges):
    next(charge for charge in charges if charge["name"] == "theft")["aliases"] = ["zorbing"]


def with_unknown_name(demo):
    def renamed(charges):
        return {d: [c.replace("theft", "zorbing") for c in own] for d, own in charges.items()}

    return oracle(demo, renamed)


@pytest.mark.parametrize(
    "flags", [[], ["--perturb=shuffle"], ["--strategy=per-defendant"], ["--samples=3"]]
)
def test_a_new_alias_is_applied_as_a_new_run_would(server, cli, demo, monkeypatch, flags):
    if flags == ["--perturb=shuffle"]:  # the oracle does not know a shuffled case
        names = {name for example in demo.splits["test"] for name in example.case.defendants}
        reply = json.dumps({n: "zorbing" if n < "M" else "fraud" for n in sorted(names)})
        server.respond = lambda body, request: completion(reply)
    else:
        server.respond = with_unknown_name(demo)
    command = ["run", *server.flags, "--dataset", "own", "--price=openai/mock=1,2", *flags]
    cli(*command)
    [old] = rows()
    assert "Nothing moved" in cli("rescore") and len(rows()) == 1
    edit("charges.jsonl", add_alias)
    asked = len(server.bodies)
    with monkeypatch.context() as patch:
        patch.setenv("HARNESS_CACHE", "empty")
        printed = cli("rescore", old["run"])
    [new] = [row for row in rows() if row["run"] != old["run"]]
    assert f"Acc {old['acc']} to {new['acc']}" in printed and len(server.bodies) == asked
    assert float(new["acc"]) > float(old["acc"]) and new["prompt_tokens"] == old["prompt_tokens"]
    assert new["cost_per_1000"] == old["cost_per_1000"] != ""
    rescored = lines_of(new, "predictions.jsonl")
    cli(*command)
    assert len(rows()) == 2 and lines_of(new, "predictions.jsonl") == rescored


def test_a_mended_label_is_scored_and_changed_facts_are_refused(cli):
    gold = {example.case.id: example.charges for example in load_dataset("own").splits["test"]}
    run = api.evaluate(lambda case: gold[case.id], "own", name="right").run[0]
    edit("test.jsonl", lambda cases: cases[0]["defendants"][0].update(charges=["fraud", "theft"]))
    assert "harness rescore" in cli("compare", run, run, status=2)
    printed = cli("rescore")
    assert "The labels have changed" in printed and "Case acc 100.00 to 93.75" in printed
    assert api.rescore(run).case_acc[0] == 93.75 and len(rows()) == 2
    edit("test.jsonl", lambda cases: cases[1].update(facts=cases[1]["facts"] + " Not so."))
    assert "harness rerun" in cli("rescore", run, status=2)
    edit("test.jsonl", lambda cases: cases.pop(1))
    assert "harness rerun" in cli("rescore", run, status=2)


def test_a_recorded_restatement_serves_again(server, cli, demo):
    prose = "One might think of fraud, but having weighed it all I lean to zorbing, or to theft."

    def respond(body, request):
        if prose not in prompt_of(body):
            return completion(prose)
        cases = (example.case for example in demo.splits["test"])
        case = next(c for c in cases if all(name in prompt_of(body) for name in c.defendants))
        return completion(json.dumps(dict.fromkeys(case.defendants, "fraud")))

    server.respond = respond
    cli("run", *server.flags, "--dataset", "own", "--limit", 3)
    assert rows()[0]["restated"] == "3" and "Nothing moved" in cli("rescore")
    edit("charges.jsonl", lambda charges: charges[-1].update(aliases=["zorbing"]))
    assert "In 3 of its cases the prose has no fitting restatement" in cli("rescore")
