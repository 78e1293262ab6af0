from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from harness.cases import ELEMENT_KINDS, Case, Example
from harness.models.folder import ModelFolder
from harness.models.joint import decision
from harness.models.trained import TrainedModel
from harness.runs.shuffle import Shuffle


def trained_with(cli, *flags):
    cli("train", "joint", "--name", "ours", *flags)
    return TrainedModel(ModelFolder(Path("trained_models/ours")))


@pytest.fixture(params=["frozen", "fine-tuned"])
def trained(request, cli, flags_for, tiny_encoder):
    tuned = ["--fine-tune", "--encoder", tiny_encoder, "--kept-share", 1, "--frozen-share", 0.5]
    flags = flags_for("joint") if request.param == "frozen" else tuned
    return trained_with(cli, *flags, "--epochs", 2)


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


def test_every_defendant_gets_evidence_and_a_confidence(cli, trained, demo):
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
    Path("case.txt").write_text(case.facts)
    assert "(confidence " in cli("predict", "case.txt", "--model", "trained/ours")


def test_with_charges_alone_its_evidence_is_labelled_by_charge(cli, demo, flags_for):
    from harness.datasets.splits import write_folder

    bare = {
        split: [Example(example.case, example.charges) for example in examples]
        for split, examples in demo.splits.items()
    }
    write_folder(Path("bare"), bare, [replace(charge, definition="") for charge in demo.charges])
    trained = trained_with(cli, "--dataset", "bare", *flags_for("joint"))
    assert trained.info.dev_scores["acc"] > 3 * 100 / len(demo.charges)
    for prediction in trained.predict([example.case for example in demo.splits["test"]]):
        for name, charges in prediction.charges.items():
            assert {span.label for span in prediction.evidence[name]} == set(charges)


def test_an_encoder_that_cannot_be_split_is_refused(cli):
    flags = ["--fine-tune", "--encoder", "HuggingFaceTB/SmolLM2-135M-Instruct"]
    assert "--no-fine-tune" in cli("train", "joint", *flags, status=2)


def test_confidence_matches_how_often_it_is_right():
    rng, choice = np.random.default_rng(0), {"whole": 0, "ngrams": 0}
    margins = rng.uniform(0, 9, 4000)
    outputs = [{"passages": np.array([0, m]), "whole": 0, "ngrams": 0} for m in margins]
    truth = 1 / (1 + np.exp(-margins / 3))  # the model is three times too sure
    choice |= decision.calibration(outputs, list(rng.random(len(truth)) < truth), choice)
    assert np.allclose([decision.confidence(one, choice) for one in outputs], truth, atol=0.04)
    choice |= decision.calibration(outputs[:8], [True] * 8, choice)
    assert decision.confidence(outputs[0], choice) == pytest.approx(0.9, abs=0.01)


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
