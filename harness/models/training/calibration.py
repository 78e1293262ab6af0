"""From any model's logits to a score for each charge, and a confidence in its decision."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, log_expit, log_softmax, logit, logsumexp, softmax

from harness.models.base import Arrays, Choice, Item, Model
from harness.models.training.info import Calibration

SCALES = (0.02, 50.0)


def calibrate(
    model: Model, items: Sequence[Item], outputs: Sequence[Arrays], choice: Choice
) -> Calibration:
    """Fit it on labelled items that the model was not trained on."""
    logits = np.stack([model.charge_logits(output, choice) for output in outputs])
    pairs = zip(items, outputs, strict=True)
    right = [set(model.decide(output, choice)) == set(item.charges) for item, output in pairs]
    gold = model.targets([item.charges for item in items])
    return fit_calibration(logits, gold, right, model.task.multi_label)


def fit_calibration(
    logits: np.ndarray, gold: np.ndarray, right: Sequence[bool], multi_label: bool
) -> Calibration:
    """Temperature scaling of (defendants, charges) logits, then Platt scaling of their margin."""
    scale = _fit_scale(logits, gold, multi_label)
    slope, intercept = _fit_platt([_margin(scale * row, multi_label) for row in logits], right)
    return Calibration(scale=scale, slope=round(slope, 4), intercept=round(intercept, 4))


def charge_scores(logits: np.ndarray, multi_label: bool) -> np.ndarray:
    return expit(logits) if multi_label else softmax(logits)


def confidence(logits: np.ndarray, calibration: Calibration, multi_label: bool) -> float:
    """The probability that the defendant's charges are exactly right."""
    margin = _margin(calibration.scale * logits, multi_label)
    return round(float(expit(calibration.slope * margin + calibration.intercept)), 3)


def _margin(logits: np.ndarray, multi_label: bool) -> float:
    """How far the decision is from being another one."""
    if multi_label:
        return float(log_expit(abs(logits)).sum())
    *others, best = np.sort(logits)
    return float(best - logsumexp(others or best))


def _fit_scale(logits: np.ndarray, gold: np.ndarray, multi_label: bool) -> float:
    from scipy.optimize import minimize_scalar

    # As if one more defendant had every charge a little, so that a flawless dev is no certainty.
    doubt = 1 / (len(gold) + 2)
    targets = (1 - doubt) * gold + doubt / gold.shape[1]

    def surprise(scale: float) -> float:
        scaled = scale * logits
        if multi_label:
            return -(targets * log_expit(scaled) + (1 - targets) * log_expit(-scaled)).sum()
        return -(targets * log_softmax(scaled, axis=1)).sum()

    return round(float(minimize_scalar(surprise, bounds=SCALES).x), 3)


def _fit_platt(margins: Sequence[float], right: Sequence[bool]) -> tuple[float, float]:
    """Platt's softened targets keep the fit finite when dev is all right or all wrong."""
    from sklearn.linear_model import LogisticRegression

    hits = sum(right)
    targets = np.where(right, (hits + 1) / (hits + 2), 1 / (len(right) - hits + 2))
    labels, weights = np.repeat([1, 0], len(right)), np.concatenate([targets, 1 - targets])
    fit = LogisticRegression().fit(np.tile(margins, 2)[:, None], labels, weights)
    if fit.coef_.item() <= 0:  # chance, on a small dev split: a wider margin is never worse
        return 0.0, float(logit(targets.mean()))
    return fit.coef_.item(), fit.intercept_.item()
