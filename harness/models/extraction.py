"""How well extracted crime elements match the annotated ones (Wei et al., Table 6)."""

from collections.abc import Sequence

import numpy as np

from harness.cases import ELEMENT_KINDS, Example, Prediction, Span
from harness.models.passages import clause_kinds, clauses_of


def extraction_scores(
    examples: Sequence[Example], predictions: Sequence[Prediction]
) -> dict[str, dict[str, float]]:
    """F1 over (clause, kind) and over (character, kind) pairs, by subset.

    The paper calls its scores "exact match" and gives no formula.
    """
    counts: dict[str, np.ndarray] = {}  # (levels, [twice the matches, extracted + annotated])
    for example, prediction in zip(examples, predictions, strict=True):
        facts = example.case.facts
        clauses = clauses_of(facts)
        for name, annotated in example.elements.items():
            found = [s for s in prediction.evidence.get(name, ()) if s.label in ELEMENT_KINDS]
            levels = [
                (clause_kinds(clauses, annotated), clause_kinds(clauses, found)),
                (_characters(facts, annotated), _characters(facts, found)),
            ]
            row = np.array([[2 * (a & b).sum(), a.sum() + b.sum()] for a, b in levels])
            for subset in ("all", "hard" if example.is_hard else "easy"):
                counts[subset] = counts.get(subset, 0) + row
    return {
        subset: {
            level: round(100 * matches / max(total, 1), 2)
            for level, (matches, total) in zip(("sentence", "token"), rows.tolist(), strict=True)
        }
        for subset, rows in sorted(counts.items())
    }


def _characters(facts: str, spans: Sequence[Span]) -> np.ndarray:
    marked = np.zeros((len(facts), len(ELEMENT_KINDS)), bool)
    for span in spans:
        marked[span.start : span.end, ELEMENT_KINDS.index(span.label)] = True
    return marked
