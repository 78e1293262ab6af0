"""Cutting facts into sentences and clauses, and labelling those."""

import re
from bisect import bisect_right
from collections.abc import Sequence

import numpy as np

from harness.cases import ELEMENT_KINDS, Case, Span
from harness.mentions import find_mentions
from harness.models.base import Item

Bounds = list[tuple[int, int]]

SENTENCE_END = re.compile(r"[。！？\n]+|(?<![A-Z])(?<!\b[A-Z][a-z])[.!?]+(?=\s+[A-Z\"“])")
# The MUD paper's "sentences" are clauses.
CLAUSE_END = re.compile(r"[，。；：！？;\n]+|[,:](?!\d)|[.!?]+(?=\s)")


def cut(text: str, ends: re.Pattern[str]) -> Bounds:
    """Pieces that cover the text whole."""
    stops = [match.end() for match in ends.finditer(text) if match.end() < len(text)]
    return list(zip([0, *stops], [*stops, len(text)], strict=True))


def sentences_of(case: Case) -> Bounds:
    return list(case.sentences) or cut(case.facts, SENTENCE_END)


def clauses_of(facts: str) -> Bounds:
    return cut(facts, CLAUSE_END)


def sentence_labels(item: Item) -> list[tuple[str, ...]]:
    """Each sentence's charges, less those that only other defendants face."""
    charges = item.example.charges
    others = {charge for given in charges.values() for charge in given} - set(item.charges)
    return [
        tuple(charge for charge in indicated if charge not in others)
        for indicated in item.example.sentence_charges
    ]


def clause_kinds(clauses: Bounds, elements: Sequence[Span]) -> np.ndarray:
    """(clauses, kinds): whether an element fills half of a clause, or lies half within it."""
    starts, ends = np.array(clauses).T
    kinds = np.zeros((len(clauses), len(ELEMENT_KINDS)), bool)
    for span in elements:
        overlap = np.minimum(ends, span.end) - np.maximum(starts, span.start)
        shorter = np.minimum(ends - starts, span.end - span.start)
        kinds[:, ELEMENT_KINDS.index(span.label)] |= 2 * overlap >= shorter
    return kinds


def sentence_evidence(case: Case, indicated: np.ndarray, names: Sequence[str]) -> tuple[Span, ...]:
    """A span for each true cell of (sentences, charges)."""
    return tuple(
        Span(start, end, names[column])
        for (start, end), row in zip(sentences_of(case), indicated, strict=True)
        for column in np.flatnonzero(row).tolist()
    )


def clause_subjects(case: Case) -> list[set[str]]:
    """The defendants that each clause names or, if it names none, that the one before is about."""
    ends = [end for _, end in clauses_of(case.facts)]
    subjects: list[set[str]] = [set() for _ in ends]
    for mention in find_mentions(case):
        subjects[bisect_right(ends, mention.start)].add(mention.label)
    for row in range(1, len(subjects)):
        subjects[row] = subjects[row] or subjects[row - 1]
    return subjects
