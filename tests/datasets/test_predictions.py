import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.cases import UNNAMED, Case, Charge, Prediction, Span
from harness.datasets.predictions import RawReply, parse_prediction, prediction_record, read_answers
from harness.errors import InputError
from tests.datasets.samples import lines, save

CASES = [Case("1", "x", ("Liu", "Chen Bo")), Case("2", "y")]
FIRST = {"id": "1", "charges": {"Liu": ["Robbery", "arson"]}}
SECOND = {"id": "2", "charges": ["fraud"]}
ANSWERS = [
    Prediction("1", {"Liu": ("Robbery", "arson"), "Chen Bo": ()}),
    Prediction("2", {UNNAMED: ("fraud",)}),
]

words = st.sampled_from(["", " a ", "b;c", "盗窃罪"])
charges = st.lists(words, max_size=2).map(tuple)
spans = st.lists(st.builds(Span, st.integers(0, 9), st.integers(0, 9), words), max_size=2)


def per_defendant(values):
    return st.dictionaries(st.sampled_from([UNNAMED, "Liu"]), values)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    st.builds(
        Prediction,
        words,
        per_defendant(charges),
        per_defendant(charges),
        charges,
        st.sampled_from(["answered", "cut_off"]),
        per_defendant(spans.map(tuple)),
        per_defendant(words),
        per_defendant(st.floats(0, 1)),
    )
)
def test_a_prediction_reads_back_exactly(prediction):
    assert parse_prediction(json.loads(json.dumps(prediction_record(prediction)))) == prediction


def test_a_plain_prediction_has_only_the_two_keys():
    assert prediction_record(ANSWERS[1]) == SECOND


def test_a_runs_own_file_reads_back():
    evidence = {"Liu": (Span(0, 1, "act"),)}
    written = [
        Prediction("1", ANSWERS[0].charges, {"Liu": ("a;b",)}, ("z",), evidence=evidence),
        Prediction("2", {UNNAMED: ()}, {UNNAMED: ("z",)}, (), "cut_off", confidence={UNNAMED: 0.0}),
    ]
    assert read_answers(save("a.jsonl", lines(*map(prediction_record, written))), CASES) == written


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", lines(SECOND, FIRST)),
        ("a.json", json.dumps([FIRST | {"id": 1.0}, {"ID": 2, "charges": "fraud", "x": 0}])),
        (
            "a.jsonl",
            lines({"id": 1, "charges": {" LIU": "Robbery;arson", "Chen\xa0Bo": None}}, SECOND),
        ),
        ("a.csv", "id,defendant,charges\n1,Chen Bo,\n2,,fraud\n1,Liu,Robbery；arson\n"),
        ("a.csv", 'id,defendant,charges\n2,,fraud\n1,Liu,"Robbery, arson"\n'),
        ("a.csv", "id,defendant,charges\n2,,['fraud']\n1,Liu,\"['Robbery', 'arson']\"\n"),
        ("a.json", json.dumps({"1": FIRST["charges"], "2": ["fraud"]})),
        (
            "a.json",
            json.dumps({"1": {"charges": FIRST["charges"]}, "2": {"prediction": ["fraud"]}}),
        ),
        (
            "a.jsonl",
            lines(
                {"id": 1, "judgments": [{"name": "Liu", "charges": ["Robbery", "arson"], "x": 3}]},
                SECOND,
            ),
        ),
    ],
)
def test_answers_come_in_the_cases_order_as_typed(name, text):
    assert read_answers(save(name, text), CASES) == ANSWERS


def test_a_listed_name_stays_whole_among_commas():
    listed = [Charge("murder, culpable"), Charge("theft"), Charge("fraud")]
    text = lines({"id": 2, "charges": "Murder, culpable, theft and fraud, piracy"})
    [answer] = read_answers(save("a.jsonl", text), CASES[1:], charges=listed)
    assert answer.charges == {UNNAMED: ("Murder, culpable", "theft", "fraud", "piracy")}


@pytest.mark.parametrize(
    "record",
    [
        {"2": {"origin_prompt": "Which?", "prediction": "It is fraud.", "gold": "theft"}},
        {"2": "It is fraud."},
        {"id": "2", "messages": [], "reply": "It is fraud.", "outcome": "answered", "output": 1},
    ],
)
def test_replies_are_read_as_other_tools_and_transcripts_hold_them(record):
    assert read_answers(save("a.json", lines(record)), CASES[1:]) == [RawReply("2", "It is fraud.")]


def test_replies_are_left_for_the_aligner():
    text = lines({"id": 1, "reply": "Liu: theft"}, {"id": 2, "reply": None, "outcome": "refused"})
    assert read_answers(save("a.jsonl", text), CASES) == [
        RawReply("1", "Liu: theft"),
        RawReply("2", "", "refused"),
    ]


@pytest.mark.parametrize(
    ("records", "cause"),
    [
        ([FIRST], 'missing for 1 of 2 cases: "2"'),
        ([FIRST, SECOND | {"id": "3"}], 'line 2: unknown id "3". No answer has the id "2"'),
        ([FIRST, SECOND, FIRST], 'line 3: the id "1" is repeated from a.jsonl, line 1'),
        ([{"charges": []}], 'line 1: no value under "id"'),
        ([{"id": 1, "charges": {"Lui": []}}, SECOND], 'no defendant "Lui".*Did you mean "Liu"'),
        ([{"id": 1, "charges": {"Liu": [], "liu": []}}, SECOND], "listed twice"),
        ([{"id": 1, "charges": ["theft"]}, SECOND], "must say who gets what"),
        ([FIRST, {"id": 2, "charges": {"Liu": []}}], "line 2.*plain list"),
        ([FIRST, {"id": 2, "charges": [["theft"]]}], "line 2: expected text"),
        ([FIRST, {"id": 2}], 'line 2.*either "charges" or "reply"'),
        ([FIRST, SECOND | {"reply": "x"}], "line 2.*not both"),
        ([FIRST, {"id": 2, "label": "a", "prediction": "b"}], 'line 2: each of "label", "predict'),
        ([FIRST, SECOND | {"outcome": "error"}], 'line 2: unknown outcome "error"'),
        ([FIRST, SECOND | {"evidence": [[1]]}], 'line 2: under "evidence"'),
        ([FIRST, SECOND | {"evidence": [[0, 2, "act"]]}], "line 2.*no passage.*from 0 to 1"),
        ([FIRST, SECOND | {"evidence": [[-1, 1, "act"]]}], "no passage"),
        ([FIRST, SECOND | {"evidence": [[1, 0, "act"]]}], "no passage"),
        ([FIRST, SECOND | {"confidence": "high"}], 'line 2: under "confidence"'),
        ([FIRST, {"id": 2, "reply": "x" * 1_000_001}], "line 2.*limit is 1,000,000"),
    ],
)
def test_a_bad_answer_is_named(records, cause):
    with pytest.raises(InputError, match=cause):
        read_answers(save("a.jsonl", lines(*records)), CASES)
