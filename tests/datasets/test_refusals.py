import zipfile
from pathlib import Path

import pytest

from harness.datasets import limits
from tests.datasets.samples import HEADER, ROWS, examples, lines, refusal, save, table, workbook


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,other,B,theft", 'the id "1" has different facts at a.csv, row 2'),
        ("1,x,A,fraud", '"A" is listed twice in case "1"'),
        ("1,x,ａ,fraud", '"ａ" is listed twice in case "1"'),
        ("2,y,,theft", 'no value under "defendant"'),
        ("1,x,,theft", "one has no name"),
        ("2,y,B,", 'no value under "charges"'),
        ("1,x,B,#N/A", 'no value under "charges"'),
        ("2,,B,theft", 'no value under "facts"'),
        (",y,B,theft", 'no value under "id"'),
        ("NaN,y,B,theft", 'no value under "id"'),
        ("1.23457E+17,y,B,theft", "rounded number"),
        ("2,y,B;C,theft", "several names"),
        ("2,he ran, fast,B,theft", "5 cells under a header of 4"),
        ('2,"y,B,theft\n3,z,C,theft', "quotation mark"),
    ],
)
def test_a_bad_row_is_named_with_its_cause(row, cause):
    message = refusal(save("a.csv", f"id,facts,defendant,charges\n1,x,A,theft\n{row}\n"))
    assert message.startswith("a.csv, row 3: ")
    assert cause in message


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"id": 1, "facts": "x"}', 'the id "1" is repeated from a.jsonl, line 1'),
        ('{"id": 2, "facts": "y", "charges": ["theft"]', "not valid JSON"),
        ('{"facts": "y"}', 'no value under "id"'),
        ('{"id": 2, "facts": {"a": 1}}', 'expected text under "facts"'),
        ('{"id": 2, "facts": "y", "defendants": ["A", "A"]}', "listed twice"),
        ('{"id": 2, "fact": "y", "criminals_info": {"A": {}, "A": {}}}', "listed twice"),
        ('{"id": 2, "facts": "y", "defendants": ["A", "B"], "charges": ["a"]}', "tied to nobody"),
        ('{"id": 2, "fact": "y", "defendants": ["A"], "outcomes": [{"name": "B"}]}', "outcome"),
        ('{"id": 2, "facts": "y", "sentences": [{"text": "z"}]}', "not in the facts"),
        (
            '{"id": 2, "facts": "y", "defendants": [{"elements": {"object": []}}]}',
            "unknown element",
        ),
        ("7", "expected a JSON object"),
        pytest.param('{"a":' * 33 + "1" + "}" * 33, "limit of 32 levels", id="deep"),
        pytest.param("[" * 100_000, "limit of 32 levels", id="deeper than the stack"),
        pytest.param(lines({"id": 2, "facts": "y" * 1_000_001}), "limit is 1,000,000", id="long"),
        pytest.param(
            lines({"id": 2, "facts": "y", "defendants": list(range(501))}),
            "limit is 500",
            id="crowded",
        ),
    ],
)
def test_a_bad_record_is_named_with_its_cause(line, cause):
    message = refusal(save("a.jsonl", '{"id": 1, "facts": "x"}\n' + line))
    assert message.startswith("a.jsonl, line 2")
    assert cause in message


BAD_FILES = {
    'no header row with "id" and "facts"': ("a.csv", "number,story\n1,x\n"),
    "no cases": ("a.csv", "id,facts\n"),
    "the same name": ("a.csv", "id,facts,charge 1,charge 2\n1,x,a,b\n"),
    "cut short": ("a.json", '[{"facts": "x"}, '),
    "not a readable workbook": ("a.xlsx", "id,facts\n1,x\n"),
    "Save it as .xlsx": ("a.xls", ""),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_is_named_with_its_cause(cause):
    name, text = BAD_FILES[cause]
    message = refusal(save(name, text))
    assert message.startswith(name)
    assert cause in message


def test_two_sheets_of_cases_are_ambiguous():
    rows = [HEADER, *ROWS]
    assert '"old", "new"' in refusal(workbook("a.xlsx", old=rows, new=rows))


def test_a_file_over_the_limit_is_refused_unread():
    with Path("a.csv").open("wb") as sparse:
        sparse.truncate(limits.FILE_BYTES + 1)
    assert "the limit is 1,000,000,000" in refusal("a.csv")


def test_a_workbook_is_measured_unpacked(monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 10_000)
    with zipfile.ZipFile("a.xlsx", "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("sheet.xml", " " * 10_001)
    assert "unpacked: 10,001 bytes" in refusal("a.xlsx")


def test_a_case_at_the_limit_is_read_from_a_table():
    facts = "y" * limits.CASE_CHARACTERS
    assert examples(save("a.csv", table([["id", "facts"], [1, facts]])))[0].case.facts == facts


def test_a_message_holds_no_terminal_codes():
    assert "\x1b" not in refusal(save("a.csv", "id,facts,defendant\n1,x,\x1b[31mA;B\n"))
