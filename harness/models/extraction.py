"""How well extracted crime elements match the annotated ones (Wei et al., Table 6)."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

import numpy as np

from harness.cases import ELEMENT_KINDS, Example, Prediction, Span
from harness.models.inputs.passages import Bounds, clause_kinds, clauses_of


def extraction_scores(
    examples: Sequence[Example], predictions: Sequence[Prediction]
) -> dict[str, dict[str, float]]:
    """F1 over (clause, kind) and over (character, kind) pairs, by subset.

    The paper calls its scores "exact match" and gives no formula.
    """
    counts: dict[str, np.ndarray] = {}  # (levels, [twice the matches, extracted + annotated])
    for example, prediction in zip(examples, predictions, strict=True):
        clauses = clauses_of(example.case.facts)
        for name, annotated in example.elements.items():
            found = [s for s in prediction.evidence.get(name, ()) if s.label in ELEMENT_KINDS]
            levels = [
                (_clauses(clauses, annotated), _clauses(clauses, found)),
                (_characters(annotated), _characters(found)),
            ]
            row = np.array([[2 * len(a & b), len(a) + len(b)] for a, b in levels])
            for subset in ("all", "hard" if example.is_hard else "easy"):
                counts[subset] = counts.get(subset, 0) + row
    return {
        subset: {
            level: round(100 * matches / max(total, 1), 2)
            for level, (matches, total) in zip(("sentence", "token"), rows.tolist(), strict=True)
        }
        for subset, rows in sorted(counts.items())
    }


def _clauses(clauses: Bounds, spans: Sequence[Span]) -> set[tuple[int, str]]:
    """Each span is held against the clauses that it touches, as a crowded case has thousands."""
    marked = set()
    for span in spans:
        first = bisect_left(clauses, span.start, key=lambda clause: clause[1])
        touched = clauses[first : bisect_right(clauses, span.end, key=lambda clause: clause[0])]
        rows = np.flatnonzero(clause_kinds(touched, [span]).any(1))
        marked |= {(first + row, span.label) for row in rows.tolist()}
    return marked


def _characters(spans: Sequence[Span]) -> set[tuple[int, str]]:
    return {(offset, span.label) for span in spans for offset in range(span.start, span.end)}
