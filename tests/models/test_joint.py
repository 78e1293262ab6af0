from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from harness import api
from harness.cases import ELEMENT_KINDS, Case, Example
from harness.models.training.folder import ModelFolder
from harness.models.architectures.joint import decision
from harness.models.trained import TrainedModel
from harness.runs.shuffle import Shuffle


@pytest.fixture(scope="module", params=["frozen", "fine-tuned"])
def models(request, tmp_path_factory, tiny_encoder):
    folder = tmp_path_factory.mktemp("models")
    frozen = {"encoder": "sentence-transformers/all-MiniLM-L6-v2", "entity_model": "none"}
    tuned = {"fine_tune": True, "encoder": str(tiny_encoder), "kept_share": 1, "frozen_share": 0.5}
    settings = frozen if request.param == "frozen" else tuned
    api.train("joint", "demo", name="ours", models=folder, epochs=2, **settings)
    return folder


@pytest.fixture
def trained(models):
    return TrainedModel(ModelFolder(models / "ours"))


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


def test_every_defendant_gets_evidence_and_a_confidence(cli, models, trained, demo):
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
    printed = cli("predict", "case.txt", "--model", "trained/ours", "--models", models)
    assert "(confidence " in printed


def test_with_charges_alone_its_evidence_is_labelled_by_charge(cli, demo, flags_for):
    from harness.datasets.splits import write_folder

    bare = {
        split: [Example(example.case, example.charges) for example in examples]
        for split, examples in demo.splits.items()
    }
    write_folder(Path("bare"), bare, [replace(charge, definition="") for charge in demo.charges])
    cli("train", "joint", "--dataset", "bare", *flags_for("joint"), "--epochs", 4)
    trained = TrainedModel(ModelFolder(Path("trained_models/joint-bare")))
    assert trained.info.dev_scores["acc"] > 3 * 100 / len(demo.charges)
    for prediction in trained.predict([example.case for example in demo.splits["test"]]):
        for name, charges in prediction.charges.items():
            assert {span.label for span in prediction.evidence[name]} == set(charges)


def test_an_encoder_that_cannot_be_split_is_refused(cli):
    flags = ["--fine-tune", "--encoder", "HuggingFaceTB/SmolLM2-135M-Instruct"]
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
