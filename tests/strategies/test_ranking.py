import json
import math
from pathlib import Path

import pytest

from harness.backends.hf.backend import TransformersBackend
from harness.backends.protocol import Reply
from harness.datasets import load_dataset
from harness.runs.settings import FALLBACK_MODEL
from harness.strategies.driver.ranking import Calibration
from tests.loopback import lines_of, rows


@pytest.fixture
def biased(monkeypatch):
    """A model that knows a dataset's answers, but is far fonder of its first charge."""

    def install(dataset):
        examples = [example for split in dataset.splits.values() for example in split]

        def generate(self, requests, deliver):
            for request in requests:
                text, name = request.messages[0]["content"], request.form.defendants[0]
                gold = next((e.charges[name] for e in examples if e.case.facts in text), ())
                fond = dataset.charge_names[0]
                logs = [
                    (5 if c in gold else 0) - (0 if c == fond else 9) for c in request.form.charges
                ]
                deliver(request, Reply("", likelihoods=logs))

        monkeypatch.setattr(TransformersBackend, "generate", generate)

    return install


def test_the_bias_is_corrected_and_no_label_is_used(cli, demo, biased):
    biased(demo)
    cli("run", "--decode", "rank", "--strategy", "direct", "--strategy", "per-defendant")
    assert [(row["acc"], row["variant"]) for row in rows()] == [("100.00", "")] * 2
    for line in lines_of(rows()[0], "predictions.jsonl"):
        assert min(line["confidence"].values()) > 0.7
    assert len(lines_of(rows()[0])[0]["steps"][0]["likelihoods"]) == 8


def test_a_row_says_when_training_labels_set_the_margin(cli, real_data, biased):
    biased(load_dataset("aci"))
    cli("run", "--dataset", "aci", "--decode", "rank")
    (row,) = rows()
    assert row["variant"] == "margin-from-train-labels" and float(row["macro_f1"]) > 90


def test_without_a_training_split_a_blank_case_shows_the_bias(cli, real_data, biased):
    biased(load_dataset("lawbench"))
    cli("run", "--dataset", "lawbench", "--decode", "rank", "--limit", 5)
    assert (rows()[0]["variant"], float(rows()[0]["macro_p"])) == (
        "limit-5",
        pytest.approx(80, abs=20),
    )


def test_the_margin_is_the_one_that_fits_the_labels():
    chances = [{"x": 0.45, "y": 0.45, "z": 0.1}, {"x": 0.1, "y": 0.1, "z": 0.8}]
    fitted = Calibration.fit(chances, [("x", "y"), ("z",)])
    logs = [{name: math.log(p) for name, p in row.items()} for row in chances]
    assert [fitted.decide(row, multi_label=True).charges for row in logs] == [("x", "y"), ("z",)]
    assert not Calibration.fit(chances, [(), ()]).used_labels


def test_the_real_model_ranks_and_samples(cli):
    Path("own").mkdir()
    Path("own/charges.csv").write_text("name\nmurder\ntheft\n")
    cases = "1,Ann stole a purse.,Ann,theft\n2,Bo killed a man.,Bo,murder\n"
    Path("own/test.csv").write_text(f"id,facts,defendant,charges\n{cases}")
    flags = ["--dataset", "own", "--no-multi-label", "--model", FALLBACK_MODEL]
    cli("run", *flags, "--decode", "rank")
    theft, murder = (dict(line["steps"][0]["likelihoods"]) for line in lines_of(rows()[0]))
    assert theft["theft"] - theft["murder"] > murder["theft"] - murder["murder"]
    cli("run", *flags, "--decode", "constrained", "--samples", 7, "--temperature", 5)
    (voted,) = (row for row in rows() if "samples" in row["variant"])
    replies = [step["reply"] for line in lines_of(voted) for step in line["steps"]]
    assert {charge for reply in replies for charge in json.loads(reply).values()} == {
        "theft",
        "murder",
    }


def test_a_server_cannot_rank(cli, server):
    assert "on a server" in cli("run", *server.flags, "--decode", "rank", status=2)
