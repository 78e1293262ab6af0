"""Blending the views of a defendant into charges. Dev sets every weight."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.special import softmax

from harness.models.base import Arrays, Choice

# The first of each wins a tie.
WHOLE = (0.5, 0.25, 0.0)
NGRAMS = (3.0, 2.0, 4.0, 1.0, 0.0)
DOCUMENTS = (2.0, 4.0, 0.0)
COMPANY = (0.25, 0.5, 0.0)
THRESHOLDS = (0.0, 0.25, -0.25, 0.5, -0.5, 1.0, -1.0, -1.5, -2.0)


def choices(multi_label: bool, document_view: bool) -> list[Choice]:
    last = {"threshold": THRESHOLDS} if multi_label else {"company": COMPANY}
    documents = {"documents": DOCUMENTS} if document_view else {}
    grid = {"whole": WHOLE, "ngrams": NGRAMS} | documents | last
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def blend(output: Arrays, choice: Choice) -> np.ndarray:
    """A logit for each charge."""
    neural = (1 - choice["whole"]) * output["passages"] + choice["whole"] * output["whole"]
    others = [view for view in ("ngrams", "documents", "company") if view in choice]
    return sum((choice[view] * output[view] for view in others), neural)


def company_odds(cases: Sequence[np.ndarray]) -> np.ndarray:
    """(charges, charges): how much more often than by chance two co-defendants have this pair.

    Each case is a (defendants, charges) array of targets.
    """
    per_case, per_defendant = np.stack([gold.sum(0) for gold in cases]), np.vstack(cases)
    pairs = 0.5 + (per_case.T @ per_case - per_defendant.T @ per_defendant)
    return pairs * pairs.sum() / np.outer(pairs.sum(0), pairs.sum(0))


def add_company(outputs: list[Arrays], odds: np.ndarray) -> None:
    """Add to each of a case's defendants what the others' likely charges say about theirs."""
    alone = np.stack([blend(one, {"whole": WHOLE[0], "ngrams": NGRAMS[0]}) for one in outputs])
    messages = np.log(softmax(alone, axis=1) @ odds)
    for output, own in zip(outputs, messages, strict=True):
        output["company"] = (messages.sum(0) - own) / max(1, len(outputs) - 1)
