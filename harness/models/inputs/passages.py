"""Cutting facts into sentences and clauses, and labelling those."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np

from harness.cases import ELEMENT_KINDS, Case, Span
from harness.mentions import find_mentions
from harness.models.base import Item

Bounds = list[tuple[int, int]]

NONE = len(ELEMENT_KINDS)
"""The class of a passage that states no element."""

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


def learns_by_sentence(items: Sequence[Item], multi_label: bool) -> bool:
    """Whether a flat model learns from sentences, and gives a case the union of their charges."""
    return multi_label and all(item.example.sentence_charges for item in items if not item.is_extra)


def as_one_sentence(item: Item) -> Item:
    """A case with no sentence labels, as one sentence that has the defendant's charges."""
    if item.example.sentence_charges:
        return item
    case = replace(item.case, sentences=((0, len(item.case.facts)),))
    return replace(item, example=replace(item.example, case=case, sentence_charges=(item.charges,)))


def clause_kinds(clauses: Bounds, elements: Sequence[Span]) -> np.ndarray:
    """(clauses, kinds): whether an element fills half of a clause, or lies half within it."""
    starts, ends = np.array(clauses).T
    kinds = np.zeros((len(clauses), len(ELEMENT_KINDS)), bool)
    for span in elements:
        overlap = np.minimum(ends, span.end) - np.maximum(starts, span.start)
        shorter = np.minimum(ends - starts, span.end - span.start)
        kinds[:, ELEMENT_KINDS.index(span.label)] |= 2 * overlap >= shorter
    return kinds


def kind_shares(passages: Bounds, item: Item) -> np.ndarray:
    """(passages, kinds + 1): the annotated elements as each passage's class probabilities."""
    kinds = clause_kinds(passages, item.example.elements.get(item.defendant, ()))
    classes = np.column_stack([kinds, ~kinds.any(1)])
    return classes / classes.sum(1, keepdims=True)


def element_evidence(passages: Bounds, kinds: np.ndarray) -> tuple[Span, ...]:
    """A span for each passage that probably states an element, and for the likeliest at least."""
    bar = max(0.5, kinds[:, NONE].min(initial=1) + 1e-6)
    return tuple(
        Span(*passage, ELEMENT_KINDS[row[:NONE].argmax()])
        for passage, row in zip(passages, kinds, strict=False)
        if row[NONE] < bar
    )


def charge_evidence(
    passages: Bounds, indicated: np.ndarray, names: Sequence[str]
) -> tuple[Span, ...]:
    """A span for each true cell of (passages, charges)."""
    return tuple(
        Span(start, end, names[column])
        for (start, end), row in zip(passages, indicated, strict=True)
        for column in np.flatnonzero(row).tolist()
    )


def names_in(case: Case, passages: Bounds) -> list[set[str]]:
    """The defendants that each passage names."""
    ends = [end for _, end in passages[:-1]]
    names: list[set[str]] = [set() for _ in passages]
    for mention in find_mentions(case):
        names[bisect_right(ends, mention.start)].add(mention.label)
    return names


def subjects_of(names: list[set[str]]) -> list[set[str]]:
    """A passage that names nobody is about whomever the one before is about."""
    subjects: Iterator[set[str]] = accumulate(names, lambda before, own: own or before)
    return list(subjects)


def clause_subjects(case: Case) -> list[set[str]]:
    return subjects_of(names_in(case, clauses_of(case.facts)))
