"""`rerun` and `predict --like`."""

import csv
import json
import shutil
from pathlib import Path
from unittest.mock import Mock

import pytest
from openpyxl import load_workbook

from harness import api
from harness.datasets import load_dataset
from harness.datasets.named import NAMED
from harness.predictors import trained
from tests.loopback import amended, completion, rows

PLUGINS = """
async def mine(case, llm):
    return await llm.answer(llm.render())

def unsure(case):
    from harness.cases import Prediction
    charges = dict.fromkeys(case.defendants, ("theft",))
    return Prediction(case.id, charges, confidence=dict.fromkeys(charges, 0.1))
"""
NEW_CASES = [
    ["编号", "案情", "被告人", "court", "confidence"],
    ["007", "=1+1 Ann\x0b took _x000A_ it. Bo hid it.", "Ann", "@North", "-3"],
    ["007", "", "Bo", "", "high"],
]


def sent(server):
    bodies = sorted(json.dumps(body, sort_keys=True) for body in server.bodies)
    server.bodies.clear()
    return bodies


def forget_flags(run):
    path = Path("results/runs", run, "run.json")
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"flags": {}}))


@pytest.fixture
def new_cases():
    with Path("new.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(NEW_CASES)
    return "new.csv"


@pytest.mark.parametrize("has_flags", [True, False])
def test_rerun_sends_the_same_requests_from_the_record_alone(server, cli, monkeypatch, has_flags):
    server.respond = lambda body, request: completion("theft")
    cli("prompts", "copy", "default", "mine")
    template = Path("prompts/mine.en.j2")
    template.write_text("Be careful. " + template.read_text())
    flags = "--template mine --method fixed-1 --seed 4 --limit 2 --fact-tokens 400 --samples 3"
    more = "--max-tokens 99 --request-field top_p=0.5 --perturb shuffle"
    cli("run", *server.flags, *flags.split(), *more.split(), "--temperature", 0.3)
    first, [row] = set(sent(server)), rows()
    template.unlink()
    monkeypatch.setenv("HARNESS_CACHE", "empty")
    if not has_flags:
        forget_flags(row["run"])
    printed = cli("rerun", row["run"])
    assert "Nothing moved" in printed and "Changed" not in printed
    assert set(sent(server)) == first and len(rows()) == 1


def test_rerun_picks_its_own_row_of_a_suite_and_keeps_no_secret(server, cli, monkeypatch):
    Path("mine.py").write_text(PLUGINS)
    Path("s.toml").write_text(f"""
        model = ["mine.py:unsure"]
        escalate = {{ model = "openai/big", base_url = "{server.url}", api_key_env = "BIG_KEY" }}
        below = 0.5
        strategy = ["direct", "mine.py:mine"]
        method = ["zero-shot", "fixed-1"]
        limit = 2
        engine_arg = {{ token = "hub-secret" }}
    """)
    monkeypatch.setenv("BIG_KEY", "big-secret")
    cli("run", "--suite", "s.toml")
    server.bodies.clear()
    assert "Nothing moved" in cli("rerun", "mine_fixed-1", "--fresh")
    assert len(server.bodies) == 2 and len(rows()) == 4
    assert server.headers[-1]["Authorization"] == "Bearer big-secret"
    assert not any("-secret" in path.read_text() for path in Path("results").rglob("run.json"))
    Path("mine.py").write_text(PLUGINS + "# edited")
    assert ": function, strategy." in cli("rerun", "mine_fixed-1")


def test_rerun_goes_to_the_recorded_server_and_says_what_moved(server, cli, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "first-key")
    cli("run", "--model", "openai/mock", "--limit", 2)
    [row] = rows()
    cli("rerun", row["run"], "--fresh")
    assert len(server.bodies) == 4 and server.headers[-1]["Authorization"] == "Bearer first-key"
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/another")
    server.respond = lambda body, request: completion("arson")
    printed = cli("rerun", row["run"], "--fresh")
    assert "The answer changed in 2 cases" in printed and "Acc 100.00 to 0.00" in printed
    assert "Authorization" not in server.headers[-1]


def test_what_cannot_be_repeated_is_refused(cli, new_cases, demo):
    api.evaluate(lambda case: {}, name="typed", limit=1)
    assert "FILE.py:NAME" in cli("rerun", "typed", status=2)
    lines = [json.dumps({"id": e.case.id, "reply": "theft"}) for e in demo.splits["test"]]
    Path("a.jsonl").write_text("\n".join(lines))
    cli("score", "a.jsonl", "--dataset", "demo", "--name", "theirs", "--credit", "By others")
    assert "Nothing moved" in cli("rerun", "theirs") and rows()[0]["note"] == "By others"
    assert "none for new cases" in cli("predict", new_cases, "--like", "theirs", status=2)


def test_like_asks_what_was_evaluated_or_refuses(server, cli):
    shutil.copytree(NAMED["demo"].folder, "own")
    cli("run", *server.flags, "--dataset", "own", "--method", "fixed-2", "--seed", 3)
    evaluated = sent(server)
    answer = server.respond
    server.respond = lambda body, request: amended(answer(body), model="newer")
    cli("predict", "own/test.jsonl", "--like", "fixed-2", "--fresh")
    assert sent(server) == evaluated
    like = ["predict", "own/dev.jsonl", "--like", "fixed-2"]
    assert "sets --method itself" in cli(*like, "--method", "zero-shot", status=2)
    train = Path("own/train.jsonl")
    train.write_text(train.read_text().partition("\n")[2])
    assert "Changed since: training cases" in cli(*like, status=2) and not server.bodies


def test_like_names_another_model_behind_the_name(server, cli, new_cases):
    server.respond = lambda body, request: amended(completion("theft"), model="v1")
    cli("run", *server.flags, "--limit", 1)
    server.respond = lambda body, request: amended(completion("theft"), model="v2")
    assert "are from v2, while" in cli("predict", new_cases, "--like", "mock")


def test_a_trained_model_is_opened_once_and_needs_no_dataset(cli, new_cases, monkeypatch):
    shutil.copytree(NAMED["demo"].folder, "own")
    cli("train", "bm25-vote", "--dataset", "own", "--name", "vote")
    opened = Mock(wraps=trained.TrainedModel)
    monkeypatch.setattr(trained, "TrainedModel", opened)
    cli("run", "--dataset", "own", "--model", "trained/*", "--limit", 2)
    assert opened.call_count == 1
    shutil.move("own", "gone")
    cli("predict", new_cases, "--like", "vote", "--out", "out.jsonl")
    assert opened.call_count == 2
    first = json.loads(Path("out.jsonl").read_text().splitlines()[0])
    case = load_dataset(new_cases).splits["test"][0].case
    [expected] = api.predict("trained/vote", [case])
    assert api.predict(cases=[case], like="vote") == [expected]
    assert first["predicted"] == list(expected.charges["Ann"])
    assert (first["confidence"], first["confidence_new"]) == ("-3", expected.confidence["Ann"])
    cli("train", "bm25-vote", "--dataset", "gone", "--name", "vote", "--overwrite", "--subset=easy")
    assert "Changed since: weights" in cli("predict", new_cases, "--like", "vote", status=2)


def test_the_sheet_keeps_the_users_columns_as_text(server, cli, new_cases):
    server.respond = lambda body, request: completion('{"Ann": "theft", "Bo": "fraud"}')
    predict = ["predict", new_cases, *server.flags, "--dataset", "demo", "--out"]
    assert "ends in .xlsx" in cli(*predict, "out.xls", status=2)
    assert "already exists" in cli(*predict, new_cases, status=2) and not server.bodies
    cli(*predict, "out.xlsx")
    cells = [cell for row in load_workbook("out.xlsx").active for cell in row if cell.value]
    assert {cell.data_type for cell in cells} == {"s"}
    [before], [after] = (load_dataset(name).splits["test"] for name in (new_cases, "out.xlsx"))
    assert after.case == before.case
    assert {"court": "@North", "predicted": "theft"}.items() <= after.columns["Ann"].items()
    cli(*predict, "out.csv")
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        ann, bo = csv.DictReader(file)
    assert (ann["facts"][:5], ann["court"], ann["confidence"]) == ("'=1+1", "'@North", "-3")
    assert (bo["id"], bo["predicted"], bo["outcome"]) == ("007", "fraud", "answered")
