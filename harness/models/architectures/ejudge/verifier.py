"""The Verifier: eq. 7 to 9 in logarithms, where the softmax denominators drop out."""

import numpy as np

from harness.models.base import Choice

UNSEARCHED_GAP = 1.0
"""The least gap in logits between the charges that the Verifier searches and the rest."""


def verify(
    categories: np.ndarray, matches: np.ndarray, category_of: np.ndarray, choice: Choice
) -> tuple[np.ndarray, np.ndarray]:
    """Each charge's score against the best's, and whether its category is searched."""
    eta, alpha = choice["eta"], choice["alpha"]
    match choice.get("variant"):
        case "no-category-selector":
            eta, alpha = len(categories), 0
        case "no-verifier":
            eta = 1
    scores = alpha * categories[category_of] + matches
    searched = categories[category_of] >= np.sort(categories)[-eta:][0]
    return scores - scores[searched].max(), searched


def as_logits(scores: np.ndarray, searched: np.ndarray, choice: Choice) -> np.ndarray:
    logits = scores.astype(float) - np.log(choice.get("threshold", 1))
    ceiling = min(0, logits[searched].min()) - UNSEARCHED_GAP
    logits[~searched] -= logits[~searched].max(initial=ceiling) - ceiling
    return logits
