import json
from dataclasses import replace


def test_compare_prints_differences_cases_and_charges(store, cli, demo_cases):
    store("before", right=4)
    store("after", right=12)
    printed = cli("compare", "before", "after")
    assert "+50.00 [" in printed and "B is better" in printed
    assert "B won 8 cases" in printed and "B lost 0 cases" in printed
    assert "Charges that moved most" in printed
    record = json.loads(cli("compare", "after", "before", "--subset", "hard", "--json"))
    assert set(record["lost"]) == {one.case.id for one in demo_cases[4:12] if one.is_hard}


def test_limited_runs_compare_only_with_each_other(store, cli):
    store("full")
    store("first", right=1, limit=5)
    store("second", right=2, limit=5)
    assert "different cases" in cli("compare", "full", "first", status=2)
    assert "all: 5 cases" in cli("compare", "first", "second")


def test_changed_data_is_refused(store, cli, demo_cases):
    edited = [replace(one, case=replace(one.case, facts="edited")) for one in demo_cases]
    store("first", examples=edited)
    store("second", examples=edited)
    assert "are not those" in cli("compare", "first", "second", status=2)


def test_moved_data_can_be_named(store, cli):
    store("first", source="gone.jsonl")
    store("second", source="gone.jsonl")
    assert "--dataset" in cli("compare", "first", "second", status=2)
    assert "no clear difference" in cli("compare", "first", "second", "--dataset", "demo")


def test_the_gate_fails_only_beyond_the_margin(store, cli):
    store("before", right=12)
    store("after", right=10)
    gate = ["compare", "before", "after", "--fail-if-worse", "case_acc"]
    assert "Failed: B - A is -12.50 in case_acc" in cli(*gate, status=3)
    cli(*gate, "--margin", 12.4, status=3)
    assert "Passed" in cli(*gate, "--margin", 12.5)
    cli("compare", "after", "before", "--fail-if-worse", "case_acc")
    cli("compare", "after", "after", "--fail-if-worse", "case_acc")
    for margin in ("nan", "inf", "-1"):
        cli(*gate, "--margin", margin, status=2)
    cli("compare", "before", "after", "--margin", 1, status=2)
