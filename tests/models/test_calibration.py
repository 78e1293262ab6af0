import numpy as np
import pytest
from scipy.special import expit, softmax

from harness.models.training.calibration import charge_scores, confidence, fit_calibration


def confidences(logits, calibration, multi_label):
    return np.array([confidence(row, calibration, multi_label) for row in logits])


@pytest.mark.parametrize("error", [3, 0.2])
def test_a_model_that_is_too_sure_or_too_shy_is_corrected(error):
    rng = np.random.default_rng(0)
    true_logits = rng.normal(0, 2, (3000, 5))
    truth = softmax(true_logits, axis=1)
    gold, logits = rng.multinomial(1, truth), error * true_logits
    calibration = fit_calibration(logits, gold, gold.argmax(1) == logits.argmax(1), False)
    assert np.allclose(confidences(logits, calibration, False), truth.max(1), atol=0.04)
    assert np.allclose(charge_scores(calibration.scale * logits[0], False), truth[0], atol=0.03)


def test_with_several_charges_all_must_be_right():
    rng = np.random.default_rng(0)
    truth = expit(true_logits := rng.normal(-2, 3, (3000, 4)))
    gold, logits = rng.binomial(1, truth), 3 * true_logits
    calibration = fit_calibration(logits, gold, (gold == (logits > 0)).all(1), True)
    all_right = np.maximum(truth, 1 - truth).prod(1)
    assert abs(confidences(logits, calibration, True) - all_right).mean() < 0.04


@pytest.mark.parametrize(("column", "expected"), [(0, 0.9), (1, 0.1)])
def test_eight_cases_prove_no_certainty(column, expected):
    logits = np.column_stack([np.arange(1.0, 9), np.zeros(8)])
    calibration = fit_calibration(logits, np.eye(2)[[column] * 8], [column == 0] * 8, False)
    assert np.allclose(confidences(logits, calibration, False), expected, atol=0.01)


def test_a_wider_margin_never_lowers_the_confidence():
    logits = np.column_stack([np.arange(1.0, 9), np.zeros(8)])
    gold = np.eye(2)[[0] * 6 + [1] * 2]
    calibration = fit_calibration(logits, gold, gold[:, 0] == 1, False)
    assert (np.diff(confidences(logits, calibration, False)) >= 0).all()
