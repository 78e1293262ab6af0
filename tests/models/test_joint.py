from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from benchmarks.gpu_check.tiny import write_chat_model
from harness.cases import ELEMENT_KINDS, Case, Example
from harness.datasets.splits import write_folder
from harness.models.architectures.joint import decision
from harness.models.inputs.items import items_of
from harness.models.training.selection import unlabelled
from harness.runs.shuffle import Shuffle
from tests.models.toy import DEEDS, bare, toy_dataset
from tests.models.trained import load


@pytest.fixture(params=[{}, {"fine_tune": True}], ids=["frozen", "fine-tuned"])
def trained(request, taught):
    return taught("joint", **request.param)


def test_its_network_learns_without_the_n_grams(trained, toy):
    examples = toy.splits["test"]
    items, outputs = items_of(examples), trained.outputs(unlabelled(examples))
    gold = [toy.charge_names.index(item.charges[0]) for item in items]
    for view in ("passages", "whole"):
        assert np.mean(np.argmax([output[view] for output in outputs], axis=1) == gold) > 0.8, view


def test_neither_names_nor_their_order_reach_it(trained, demo):
    for example in demo.splits["test"][:6]:
        case = example.case
        names = dict(zip(case.defendants, ["Mary Ann Lee", "Bo", "王小明", "Zed"], strict=False))
        facts = case.facts
        for old, new in names.items():
            facts = facts.replace(old, new)
        renamed = Case(case.id, facts, tuple(reversed(names.values())))
        plain = trained.outputs([Example(case)])
        for one, other in zip(plain, reversed(trained.outputs([Example(renamed)])), strict=True):
            for view in one:
                assert np.allclose(one[view], other[view], atol=1e-4), view
        shuffle = Shuffle(example, 1)
        (shuffled,) = trained.predict([shuffle.example.case])
        assert shuffle.restore(shuffled).charges == trained.predict([case])[0].charges


def test_every_defendant_gets_evidence_and_a_confidence(trained, demo):
    case = demo.splits["test"][0].case
    odd = [
        replace(case, facts=case.facts * 12, sentences=()),  # several windows
        replace(case, defendants=(*case.defendants, "Nobody")),
        Case("bare", "..."),
    ]
    for shown, prediction in zip([case, *odd], trained.predict([case, *odd]), strict=True):
        for name in shown.defendants:
            assert 0 <= prediction.confidence[name] <= 1
            assert prediction.evidence[name]
            for span in prediction.evidence[name]:
                assert 0 <= span.start < span.end <= len(shown.facts)
                assert span.label in ELEMENT_KINDS


def test_predict_prints_the_confidence(cli, taught, toy, toy_models):
    taught("joint")
    Path("case.txt").write_text(toy.splits["test"][0].case.facts)
    printed = cli("predict", "case.txt", "--model", "trained/joint", "--models", toy_models)
    assert "(confidence " in printed


def test_with_charges_alone_its_evidence_is_labelled_by_charge(cli, toy, flags_for):
    splits = {split: bare(examples) for split, examples in toy.splits.items()}
    write_folder(Path("bare"), splits, [replace(charge, definition="") for charge in toy.charges])
    cli("train", "joint", "--dataset", "bare", *flags_for("joint", epochs=2))
    examples = toy.splits["test"]
    predictions = load("joint-bare").predict([example.case for example in examples])
    for example, prediction in zip(examples, predictions, strict=True):
        for name, (charge,) in example.charges.items():
            spans, facts = prediction.evidence[name], example.case.facts
            assert {span.label for span in spans} == {charge}
            assert any(f"{name} {DEEDS[charge]}" in facts[s.start : s.end] for s in spans)


def test_the_document_view_learns_from_whole_cases_and_is_stored(cli, flags_for):
    several = toy_dataset(multi_label=True)
    write_folder(Path("own"), several.splits, several.charges)
    cli("train", "joint", "--dataset", "own", "--document-view", *flags_for("joint", epochs=1))
    trained, examples = load("joint-own"), several.splits["test"]
    assert "documents" in trained.info.choice
    pairs = zip(items_of(examples), trained.outputs(unlabelled(examples)), strict=True)
    best = [several.charge_names[one["documents"].argmax()] in i.charges for i, one in pairs]
    assert np.mean(best) > 0.8
    views = trained.model.linear_views.values()
    assert [svm.weights()["by_sentence"][0] for svm in views] == [True, False]


def test_an_encoder_that_cannot_be_split_is_refused(cli, toy):
    flags = ["--fine-tune", "--encoder", write_chat_model(Path("llama"), toy)]
    assert "--no-fine-tune" in cli("train", "joint", *flags, status=2)


def test_a_co_defendant_tips_a_close_call():
    together = [np.eye(3)[[0, 1]]] * 9 + [np.eye(3)[[2, 2]]] * 9
    sure, torn = (
        {"passages": logits, "whole": logits, "ngrams": 0}
        for logits in (np.array([9.0, 0, 0]), np.array([-9, 1.0, 1.1]))
    )
    decision.add_company([sure, torn], decision.company_odds(together))
    picked = [
        decision.blend(torn, {"whole": 0, "ngrams": 0, "company": w}).argmax() for w in (0, 0.25)
    ]
    assert picked == [2, 1]
