import csv
import json
from datetime import datetime
from pathlib import Path

import pytest
from openpyxl import Workbook

from harness import api
from harness.datasets import data_hash, load_dataset

# Most of these would be read as a field, or as a sign of another layout, in a JSON record.
OWN = {"name": "n", "outcomes": "x", "elements": "y", "sentences": "3 years", "columns": "c"}


@pytest.fixture
def sheet(demo):
    """The demo's training cases. Only a case's first row has its facts and its court."""
    with Path("cases.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "facts", "defendant", "charges", "法院", *OWN])
        for number, example in enumerate(demo.splits["train"]):
            facts, court = example.case.facts, "North" if number < 20 else "=南"
            for name, charges in example.charges.items():
                writer.writerow([number, facts, name, ";".join(charges), court, *OWN.values()])
                facts = court = ""
    return "cases.csv"


def test_columns_survive_a_split(sheet, cli):
    cli("data", "split", sheet)
    before = load_dataset(sheet).splits["test"]
    after = [example for split in load_dataset("cases").splits.values() for example in split]
    assert {e.case.id: e.columns for e in after} == {e.case.id: e.columns for e in before}
    assert next(iter(before[0].columns.values())) == {"法院": "North", **OWN}
    assert data_hash(after) == data_hash(before)


def test_json_keys_and_workbook_dates_become_text():
    case = {"facts": "f", "year": 2020, "tags": ["甲"], "defendants": [{"name": "A", "age": None}]}
    Path("a.jsonl").write_text(json.dumps(case))
    [example] = load_dataset("a.jsonl").splits["test"]
    assert example.columns == {"A": {"year": "2020", "tags": '["甲"]', "age": ""}}
    book = Workbook()
    book.active.append(["id", "facts", "filed"])
    book.active.append([1, "f", datetime(2020, 3, 4)])
    book.save("a.xlsx")
    assert load_dataset("a.xlsx").splits["test"][0].columns == {"": {"filed": "2020-03-04"}}


def test_scores_break_down_by_a_column(sheet, cli):
    gold = {example.case.id: example.charges for example in load_dataset(sheet).splits["test"]}
    api.evaluate(lambda case: gold[case.id] if int(case.id) < 30 else {}, sheet, name="half")
    api.evaluate(lambda case: gold[case.id], sheet, name="whole")
    rows = json.loads(cli("leaderboard", "--by", "法院", "--model", "half", "--json"))
    found = {row["subset"]: (row["cases"], row["case_acc"]) for row in rows}
    assert found == {"法院=North": (20, 100), "法院==南": (40, 25)}
    table = cli(
        "leaderboard", "--by=法院", "--format=markdown", "--column=case_acc", "--against=half"
    )
    assert "| whole | **100.0**↑ | **100.0** |" in table
    assert "B lost 30 cases" in cli("compare", "whole", "half", "--subset", "法院==南")
    assert "法院" in cli("leaderboard", "--by", "court", status=2)
    assert "North" in cli("compare", "whole", "half", "--subset", "法院=West", status=2)
    assert "North" not in "".join(p.read_text() for p in Path("results").rglob("*.json*"))
