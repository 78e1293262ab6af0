import json
import math
from pathlib import Path

import numpy as np
import pytest

from harness import api
from harness.cases import Prediction
from harness.datasets import load_dataset
from harness.datasets.splits import write_folder
from harness.errors import InputError
from tests.conftest import SHARED
from tests.loopback import completion, lines_of, rows, scored_facts

SVM = "trained/tfidf-svm-demo"


@pytest.fixture
def svm(cli):
    cli("train", "tfidf-svm")


def doubtful_ids(row, below):
    lines = lines_of(row, "predictions.jsonl")
    return {line["id"] for line in lines if math.prod(line["confidence"].values()) < below}


def write_answers(name, demo, wrong=()):
    lines = [
        {"id": e.case.id, "charges": dict.fromkeys(e.charges, "arson") if n in wrong else e.charges}
        for n, e in enumerate(demo.splits["test"])
    ]
    Path(name).write_text("\n".join(map(json.dumps, lines)))
    return ["--model", f"file/{name}"]


def test_a_cascade_sends_only_the_doubtful_cases(cli, server, demo, svm):
    cli("run", "--model", SVM, "--results", "results")
    confidences = [
        math.prod(p["confidence"].values()) for p in lines_of(rows()[0], "predictions.jsonl")
    ]
    below = sorted(confidences)[6]
    doubtful = doubtful_ids(rows()[0], below)
    command = ["run", "--model", SVM, "--escalate", "openai/mock", "--base-url", server.url]
    command += ["--below", below]
    assert "total 6 0" in " ".join(cli(*command, "--dry-run").split())
    assert "37.5% of the cases escalated" in cli(*command)
    sent = set(map(scored_facts, server.bodies))
    assert {e.case.id for e in demo.splits["test"] if e.case.facts in sent} == doubtful
    (row,) = (row for row in rows() if row["escalated"])
    assert (row["escalated"], row["model"]) == ("37.50", f"cascade({SVM}, openai/mock)")
    assert {line["id"] for line in lines_of(row) if "events" in line} == doubtful


def test_a_cascade_to_recorded_prose_beats_the_trained_model(cli, real_data):
    replies = SHARED / "prose/mud-dev.jsonl"
    if not replies.exists():
        pytest.skip("needs the recorded replies in prose")
    ids = {json.loads(line)["id"] for line in replies.read_text("utf-8").splitlines()}
    mud = load_dataset("mud")
    answered, others = (
        [e for e in mud.splits["dev"] if (e.case.id in ids) is is_in] for is_in in (True, False)
    )
    splits = {"train": mud.splits["train"][::3], "dev": others, "test": answered}
    write_folder(Path("half"), splits, mud.charges)
    model = api.train("bm25-vote", "half")
    alone, some, every = (
        api.evaluate(model, "half", escalate=f"file/{replies}", below=below).iloc[0]
        for below in (0, 0.3, 1)
    )
    assert alone.escalated == 0 < some.escalated < every.escalated == 100
    assert alone.case_acc + 10 < some.case_acc < every.case_acc
    assert every.case_acc == api.score(replies, "half", "llm").case_acc[0]


def test_an_ensemble_outvotes_each_members_errors(cli, server, demo):
    members = [*write_answers("a.jsonl", demo, {0, 1}), *write_answers("b.jsonl", demo, {2})]
    cli(
        "run", *members, *server.flags, "--ensemble", "--method", "zero-shot", "--method", "fixed-1"
    )
    assert [(row["case_acc"], row["prompt_tokens"]) for row in rows()] == [("100.00", "1600")] * 2
    shares = [max(line["confidence"].values()) for line in lines_of(rows()[0], "predictions.jsonl")]
    assert shares == [0.667] * 3 + [1] * 13


def test_an_ensembles_split_votes_escalate(cli, server, demo):
    members = [*write_answers("a.jsonl", demo, {0, 1}), *write_answers("b.jsonl", demo, {2})]
    second = ["--escalate", "openai/mock", "--base-url", server.url, "--below", 0.9]
    cli("run", *members, "--ensemble", *second)
    assert (rows()[0]["case_acc"], len(server.bodies)) == ("100.00", 3)


def test_one_filtered_case_does_not_block_a_cascade(cli, server, demo):
    server.respond = lambda *_: completion(None, "content_filter")
    members = [*write_answers("a.jsonl", demo, {0}), *write_answers("b.jsonl", demo)]
    second = ["--escalate", "openai/mock", "--base-url", server.url, "--below", 0.9]
    cli("run", *members, "--ensemble", *second)
    assert (rows()[0]["case_acc"], rows()[0]["filtered"]) == ("93.75", "1")


def test_every_kind_of_model_predicts(cli, server, demo, svm):
    example = demo.splits["test"][0]
    write_folder(Path("one"), {"test": [example]}, demo.charges)
    Path("f.py").write_text("def f(case):\n    return dict.fromkeys(case.defendants, 'Fraud')")
    Path("a.jsonl").write_text(json.dumps({"id": example.case.id, "charges": example.charges}))

    def predicted(*flags):
        return json.loads(cli("predict", "one", "--json", *flags).splitlines()[0])

    gold = {name: list(given) for name, given in example.charges.items()}
    assert predicted("--model", "f.py:f")["charges"] == {name: ["fraud"] for name in gold}
    three = ["--model", "f.py:f", "--model", "file/a.jsonl", *server.flags, "--ensemble"]
    assert predicted(*three)["charges"] == gold
    scores = predicted("--model", SVM)["scores"]["Tembo"]
    assert scores.keys() == set(demo.charge_names) and sum(scores.values()) == pytest.approx(
        1, abs=0.01
    )

    def unsure(case):
        return Prediction(case.id, {}, confidence=dict.fromkeys(case.defendants, 0.1))

    second = {"escalate": "openai/mock", "below": 0.5, "base_url": server.url}
    assert api.predict(unsure, [example.case], demo, **second)[0].charges == example.charges


def test_a_trained_model_takes_the_datasets_spelling(cli, demo, svm):
    cli("run", "--model", SVM)
    write_folder(Path("own"), {"test": demo.splits["test"]}, ())
    path = Path("own/test.jsonl")
    path.write_text(path.read_text("utf-8").replace('["theft"]', '["Theft"]'), "utf-8")
    cli("run", "--suite", "trained", "--dataset", "own")
    first, second = rows()
    assert first["acc"] == second["acc"] and second["off_list"] == "0"


def test_a_model_is_not_scored_on_the_cases_that_selected_it(cli, demo, svm):
    write_folder(Path("own"), {"test": demo.splits["dev"]}, demo.charges)
    assert "selected on 12 of" in cli("run", "--model", SVM, "--dataset", "own", status=2)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--ensemble"], "several models"),
        (["--below", 0.5], "go together"),
        (["--escalate", "openai/b", "--below", 80], "--below: Input should be less"),
        (["--escalate", "openai/b", "--below", 0.5], "gives no confidence"),
        (["--escalate", "b", "--below", 0.5], '"b" is not a model'),
        (["--reader", "trained/x"], "takes an LLM"),
        (["--model", "file/x.jsonl", "--perturb", "shuffle"], "Drop --perturb"),
        (["--model", "file/x.jsonl", "--ensemble"], "no such file"),
    ],
)
def test_a_bad_combination_is_refused_before_any_request(cli, server, flags, message):
    assert message in cli("run", *server.flags, *flags, status=2)
    assert not server.bodies


def test_a_functions_confidence_is_checked(server):
    def evaluate(confidence):
        def rated(case):
            return Prediction(case.id, {}, confidence=confidence(case.defendants))

        return api.evaluate(rated, escalate="openai/mock", below=0.5, base_url=server.url)

    assert evaluate(lambda names: dict.fromkeys(names, np.float32(0.9))).escalated[0] == 0
    with pytest.raises(InputError, match="the confidence of case test-1 is wrong"):
        evaluate(lambda names: 0.9)
    with pytest.raises(InputError, match="between 0 and 1"):
        evaluate(lambda names: dict.fromkeys(names, 30))
