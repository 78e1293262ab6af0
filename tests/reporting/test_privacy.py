"""What git tracks under `results/` names nobody, unless the dataset is public."""

import json
from pathlib import Path

import pytest

from harness import api
from harness.errors import InputError
from tests.loopback import completion, rows
from tests.released.test_released import unpack


def test_no_tracked_file_holds_a_name_or_case_text(own, demo, server, cli, tracked):
    cases = [example.case for example in demo.splits["test"]]
    names = {name for case in cases for name in case.defendants}

    def telling(case):
        return dict.fromkeys(case.defendants, f"{case.defendants[0]}: {case.facts[:30]}")

    server.respond = lambda *_: completion(json.dumps(telling(cases[0])))
    lines = (json.dumps({"id": case.id, "reply": json.dumps(telling(case))}) for case in cases)
    Path("answers.jsonl").write_text("\n".join(lines), encoding="utf-8")
    api.score("answers.jsonl", own, "outside")
    api.evaluate(telling, own, perturb="shuffle")
    asking = {"strategy": "per-defendant", "method": "similar-1", "base_url": server.url}
    api.evaluate(api.train("bm25-vote", own), own, escalate="openai/mock", below=1, **asking)
    cli("report")
    files = [file for file in tracked() if file.parts[0] == "results" and file.name != ".lock"]
    assert {file.name for file in files} == {"leaderboard.csv", "run.json", "metrics.json"}
    assert len(files) == 7
    text = "".join(f"{file} {file.read_text(encoding='utf-8')}" for file in files)
    secrets = [*names, *(example.case.facts[:30] for s in demo.splits.values() for example in s)]
    assert not [secret for secret in secrets if secret in text]


def test_a_public_datasets_predictions_stay_tracked(store, cli, tracked):
    store(reply="case text")
    cli("leaderboard")
    names = {file.name for file in tracked()}
    assert "predictions.jsonl" in names and "transcript.jsonl" not in names


def test_released_runs_get_their_ignore_line(cli, tracked):
    unpack("results")
    next(Path("results").glob("runs/*/run.json")).write_bytes(b"")
    assert "predictions.jsonl" in {file.name for file in tracked()}
    assert "git rm --cached" in cli("leaderboard")
    assert not {"predictions.jsonl", "transcript.jsonl"} & {file.name for file in tracked()}
    assert "git rm --cached" not in cli("leaderboard")


def test_a_cloned_private_run_keeps_its_row(own, store, cli):
    cloned, _ = (store(name, dataset="own", source="own") for name in ("cloned", "local"))
    for ignored in ("predictions.jsonl", ".gitignore"):
        (cloned.path / ignored).unlink()
    assert "predictions" not in cli("leaderboard") and len(rows()) == 2
    assert "git leaves it out" in cli("report")
    printed = cli("compare", "local", "cloned", status=2)
    assert "git leaves it out" in printed and "--dataset" not in printed
    with pytest.raises(InputError, match="git leaves it out"):
        api.predictions("cloned")
