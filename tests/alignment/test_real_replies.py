import json

import pytest

from harness.alignment import Aligner
from harness.cases import UNNAMED, Case, Charge
from harness.datasets import load_dataset
from tests.conftest import SHARED


def records(path):
    if not path.exists():
        pytest.skip(f"{path} is absent")
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def lawbench_scores(replies):
    """Percent of cases whose listed charges are exactly right, and with nothing off-list too."""
    dataset = load_dataset("lawbench")
    aligner = Aligner(dataset.charges)
    listed = strict = 0
    for example, reply in zip(dataset.splits["test"], replies, strict=True):
        prediction = aligner.align(example.case, reply)
        right = set(prediction.charges[UNNAMED]) == set(example.charges[UNNAMED])
        listed += right
        strict += right and not prediction.off_list
    return round(100 * listed / len(replies), 1), round(100 * strict / len(replies), 1)


def test_lawbench_gold_answers_score_100(real_data):
    cases = json.loads((real_data / "lawbench" / "3-3.json").read_bytes())
    assert lawbench_scores([case["answer"] for case in cases]) == (100, 100)


@pytest.mark.parametrize(
    ("model", "scores"),
    [
        ("deepseek-r1", (65.8, 65.4)),
        ("deepseek-v3", (60.8, 59.4)),
        ("gpt-4", (41.2, 40.4)),
        ("gpt-3.5-turbo", (31.8, 30.0)),
        ("chatglm2-6b", (25.2, 25.2)),
        ("llama-7b", (3.4, 3.4)),
    ],
)
def test_lawbench_recorded_replies(real_data, model, scores):
    recorded = records(real_data / "lawbench" / "replies" / f"{model}.jsonl")
    assert lawbench_scores([record["reply"] for record in recorded]) == scores


def test_sample_replies(real_data):
    aligner = Aligner(load_dataset("mud").charges)
    for sample in records(SHARED / "replies.jsonl"):
        read = aligner.align(Case("1", "", tuple(sample["defendants"])), sample["reply"])
        expected = [sample["charges"], sample.get("off_list", {}), sample.get("unassigned", [])]
        assert json.loads(json.dumps([read.charges, read.off_list, read.unassigned])) == expected


def test_replies_that_were_once_misread(real_data):
    for sample in records(SHARED / "faults" / "replies.jsonl"):
        listed = sample["candidates"]
        charges = load_dataset(listed).charges if isinstance(listed, str) else map(Charge, listed)
        case = Case("1", "", tuple(sample["defendants"]))
        read = Aligner(list(charges)).align(case, sample["reply"])
        given = {name: {*read.charges[name], *read.off_list.get(name, ())} for name in read.charges}
        assert given == {name: set(right) for name, right in sample["right"].items()}, sample["id"]


@pytest.mark.parametrize(
    ("name", "sentence", "joiner"),
    [
        ("mud", "{}的行为构成{}。", "、"),
        ("aci", "The accused{} is guilty of {}. ", " and "),
        ("demo", "{} should be charged with {}. ", " and "),
    ],
)
def test_gold_answers_in_prose_read_back(real_data, name, sentence, joiner):
    dataset = load_dataset(name)
    aligner = Aligner(dataset.charges)
    for example in dataset.splits["test"]:
        reply = "".join(
            sentence.format(who, joiner.join(what)) for who, what in example.charges.items()
        )
        prediction = aligner.align(example.case, reply)
        assert (prediction.charges, prediction.off_list) == (example.charges, {})
