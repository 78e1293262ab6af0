"""Opening a trained model, and judging its answers."""

from pathlib import Path

import pytest

from harness.models.trained import TrainedModel
from harness.models.training.folder import ModelFolder
from harness.models.training.selection import unlabelled


def load(name):
    return TrainedModel(ModelFolder(Path("trained_models", name)))


def assert_scores_agree_with_decisions(trained, examples, variant=""):
    cases, outputs = [example.case for example in examples], trained.outputs(unlabelled(examples))
    predictions = trained.predictions(cases, outputs, variant)
    for prediction, scores in zip(
        predictions, trained.scores(cases, outputs, variant), strict=True
    ):
        assert list(scores) == list(prediction.charges)
        for name, given in prediction.charges.items():
            own = scores[name]
            assert tuple(own) == trained.info.charges
            assert all(0 <= score <= 1 for score in own.values())
            others = [score for charge, score in own.items() if charge not in given]
            assert min(own[charge] for charge in given) > max(others, default=-1)
            if trained.info.multi_label:
                passing = {charge for charge, score in own.items() if score > 0.5}
                assert set(given) == (passing or {max(own, key=own.get)})
            else:
                assert sum(own.values()) == pytest.approx(1)
            if variant == "oracle":
                assert not prediction.confidence
            else:
                assert 0 < prediction.confidence[name] < 1


def accuracy(trained, examples):
    """The share of defendants whose charges are exactly right."""
    predictions = trained.predict([example.case for example in examples])
    right = [
        set(prediction.charges[name]) == set(charges)
        for example, prediction in zip(examples, predictions, strict=True)
        for name, charges in example.charges.items()
    ]
    return sum(right) / len(right)
