import json
from dataclasses import replace
from pathlib import Path

import pytest

from harness.cases import Prediction
from harness.runs.info import RunInfo
from harness.runs.writing import write_run


@pytest.fixture
def vote(results, demo_cases):
    """Store a run that gives the gold labels, but "arson" to these cases' first defendants."""

    def write(model, doubted, confidence=0.9, **label):
        predictions = []
        for number, example in enumerate(demo_cases):
            charges = dict(example.charges)
            if number in doubted:
                charges[example.case.defendants[0]] = ("arson",)
            sure = dict.fromkeys(charges, confidence) if confidence else {}
            predictions.append(Prediction(example.case.id, charges, confidence=sure))
        info = replace(RunInfo("demo", "demo", "test", model), **label)
        write_run(results, info, demo_cases, predictions)

    return write


@pytest.fixture
def listed(cli):
    def rows(*flags):
        Path("s.jsonl").unlink(missing_ok=True)
        printed = cli("data", "suspects", "demo", "--out", "s.jsonl", *flags)
        if "nothing was written" in printed:
            return []
        return list(map(json.loads, Path("s.jsonl").read_text().splitlines()))

    return rows


def test_the_labels_that_models_agree_against_come_first(vote, listed, demo_cases, cli):
    vote("a", {0, 1, 2})
    vote("b", {0, 1}, confidence=0.6)
    vote("c", {1}, confidence=0.3)
    rows = listed("--above", 0)
    assert [(row["id"], row["doubt"]) for row in rows] == [("test-2", 0.6), ("test-1", 0.4)]
    name = demo_cases[0].case.defendants[0]
    expected = {"defendant": name, "suggested": ["arson"], "agreeing": ["a", "b"]}
    assert (expected | {"charges": list(demo_cases[0].charges[name])}).items() <= rows[1].items()
    assert [row["doubt"] for row in listed("--run", "_a_", "--run", "_b_")] == [0.75, 0.75]
    assert "already exists" in cli("data", "suspects", "demo", "--out", "s.jsonl", status=2)
    assert listed("--above", 0.6) == []


def test_a_model_has_one_vote_however_often_it_ran(vote, listed, cli):
    vote("a", {0}, method="fixed-1")
    vote("a", {0}, method="fixed-2")
    vote("a-seed1", {0}, seed=1)
    vote("cheat", {0}, variant="oracle")
    assert "two or more models" in cli("data", "suspects", "demo", status=2)
    vote("b", {1})
    assert listed("--above", 0) == []


def test_a_run_without_confidence_is_as_sure_as_it_is_accurate(vote, listed):
    vote("a", {0}, confidence=None)
    vote("b", {0}, confidence=None)
    assert [row["doubt"] for row in listed()] == [round(34 / 35, 3)]
