"""`train --extra`"""

from dataclasses import replace
from pathlib import Path

import pytest

from benchmarks.gpu_check.networks import Form
from harness.datasets.case_files import read_cases
from harness.datasets.extra import read_extra
from harness.datasets.splits import write_folder
from harness.models.architectures.tfidf_svm import TfidfSvm
from harness.models.inputs.items import by_case, items_of
from harness.models.training.epochs import plan_epochs
from harness.models.training.selection import unlabelled
from tests.loopback import rows
from tests.models.toy import bare, toy_cases, twins
from tests.models.trained import accuracy, load

MORE = bare(toy_cases("more", 16))


def write_extra(examples, dataset):
    write_folder(Path("more"), {"train": examples}, dataset.charges)
    return ["--extra", "more/train.jsonl"]


def ids(items):
    return {item.case.id for item in items}


@pytest.fixture
def folds(monkeypatch):
    """For each fold of `tfidf-svm`, the ids of the cases that it learns and is scored on."""
    found, fit, outputs = [], TfidfSvm.fit, TfidfSvm.outputs

    def note_fit(self, items, *args):
        found.append((ids(items), set()))
        fit(self, items, *args)

    def note_outputs(self, items):
        found[-1][1].update(ids(items))
        return outputs(self, items)

    monkeypatch.setattr(TfidfSvm, "fit", note_fit)
    monkeypatch.setattr(TfidfSvm, "outputs", note_outputs)
    return found


@pytest.mark.parametrize("architecture", ["tfidf-svm", "han"])
def test_extra_cases_teach_a_charge_that_training_lacks(cli, toy, flags_for, architecture):
    train = [e for e in toy.splits["train"] if ("fraud",) not in e.charges.values()]
    write_folder(Path("own"), {**toy.splits, "train": train}, toy.charges)
    command = ["train", architecture, "--dataset", "own", *flags_for(architecture)]
    mixed = ["--extra-order", "mixed"] if architecture == "han" else []
    cli(*command)
    cli(*command, *write_extra(MORE, toy), "--extra-weight", 1, *mixed)
    frauds = [e for e in toy.splits["test"] if list(e.charges.values()) == [("fraud",)]]
    assert accuracy(load(f"{architecture}-own"), frauds) == 0
    assert accuracy(load(f"{architecture}-own-extra"), frauds) == 1


def test_copies_of_scored_cases_are_dropped_and_card_and_row_tell(cli, demo, folds):
    copies = twins(demo.splits["dev"][:2] + demo.splits["test"][:3])
    thefts = [e for e in MORE if list(e.charges.values()) == [("theft",)]]
    cli("train", "tfidf-svm", *write_extra([*copies, *thefts], demo))
    assert len(folds) == 2  # one for each weight
    for learned, scored in folds:
        assert learned == ids([*demo.splits["train"], *thefts])
        assert scored == ids(demo.splits["dev"])
    card = Path("trained_models/tfidf-svm-demo-extra/README.md").read_text("utf-8")
    assert "Added 2 cases from train.jsonl. Left out 5 that copy a dev or test case." in card
    assert "`--extra-weight 0.3`" in card and card.count("(kept)") == 1
    assert load("tfidf-svm-demo-extra").count_seen([e.case for e in thefts]) == 2
    cli("run", "--suite", "trained")
    assert [row["variant"] for row in rows()] == ["extra"]


def test_a_fold_never_holds_out_an_extra_case_or_learns_a_twin_of_its_own(cli, demo, folds):
    train = demo.splits["train"][:10]
    write_folder(Path("own"), {"train": train}, demo.charges)
    extra = write_extra(twins(train), demo)
    cli("train", "tfidf-svm", "--dataset", "own", *extra, "--extra-weight", 1)
    assert sorted(case for _, scored in folds for case in scored) == sorted(ids(train))
    for learned, scored in folds:
        others = ids(train) - scored
        assert learned == others | {f"twin-{case}" for case in others}


@pytest.mark.parametrize(
    ("order", "counts"),
    [("mixed", [(40, 4), (40, 4)]), ("first", [(0, 4), (40, 0), (40, 0)])],
)
def test_weight_and_order_decide_what_each_epoch_holds(toy, tiny_encoder, order, counts):
    form = Form("han", {"epochs": 2, "extra": ["more"], "extra_weight": 0.25, "extra_order": order})
    network = form.build(form.task(toy, tiny_encoder, "cpu"), "cpu")
    cases = by_case(items_of(toy.splits["train"]) + items_of(MORE, is_extra=True))
    epochs = [
        [case[0].is_extra for b in epoch for case in b] for epoch in plan_epochs(network, cases)
    ]
    assert [(epoch.count(False), epoch.count(True)) for epoch in epochs] == counts


def test_a_file_with_nothing_to_learn_from_is_refused_first(cli, demo):
    assert "no such file" in cli("train", "tfidf-svm", "--extra", "absent.jsonl", status=2)
    twice = [replace(e, charges=dict.fromkeys(e.charges, ("theft", "fraud"))) for e in MORE[:3]]
    extra = write_extra([*twins(demo.splits["test"]), *twice], demo)
    printed = cli("train", "tfidf-svm", *extra, status=2)
    assert "3 that lack one charge per defendant" in printed and "16 that copy" in printed
    assert not Path("trained_models").exists()


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl"])
def test_an_llms_answers_on_unlabelled_cases_are_extra_labels(cli, server, demo, suffix):
    examples = demo.splits["train"][:12]
    write_extra(unlabelled(examples), demo)
    answers = Path(f"answers.{suffix}")
    cli("predict", "more/train.jsonl", "--dataset", "demo", *server.flags, "--out", answers)
    assert [one.charges for one in read_extra(answers, demo)] == [one.charges for one in examples]
    assert not read_cases(answers).labels  # anywhere else, they must not pass for the truth
    assert "Added 12 cases from answers" in cli("train", "bm25-vote", "--extra", answers)
