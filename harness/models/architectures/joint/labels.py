"""What `joint` learns about each passage, from whichever evidence a case is labelled with."""

from collections.abc import Callable, Sequence

import numpy as np

from harness.cases import Case
from harness.models.base import Item
from harness.models.inputs.passages import (
    NONE,
    Bounds,
    kind_shares,
    names_in,
    sentence_labels,
    sentences_of,
    subjects_of,
)

Targets = Callable[[Sequence[Sequence[str]]], np.ndarray]


def indicated_charges(items: list[Item], passages: Bounds, targets: Targets) -> np.ndarray:
    """(defendants, passages, charges) of one case.

    With no labelled evidence, a passage indicates the charges of whomever it is about.
    """
    example = items[0].example
    if example.sentence_charges:
        rows = _sentence_numbers(example.case, passages)
        return np.stack([targets(sentence_labels(item))[rows] for item in items])
    if example.elements:
        own = [kind_shares(passages, item)[:, NONE] == 0 for item in items]
    else:
        subjects = subjects_of(names_in(example.case, passages))
        own = [np.array([not s or item.defendant in s for s in subjects]) for item in items]
    return np.stack(own)[..., None] * targets([item.charges for item in items])[:, None]


def kind_targets(items: list[Item], passages: Bounds, indicated: np.ndarray) -> np.ndarray:
    """(defendants, passages, kinds + 2) shares. The last class is an element of any kind."""
    targets = np.zeros((len(items), len(passages), NONE + 2), np.float32)
    if items[0].example.elements:
        targets[..., :-1] = [kind_shares(passages, item) for item in items]
    else:
        targets[..., -1] = indicated.max(-1)
        targets[..., NONE] = 1 - targets[..., -1]
    return targets


def _sentence_numbers(case: Case, passages: Bounds) -> np.ndarray:
    """The sentence in which each passage ends."""
    starts = [start for start, _ in sentences_of(case)]
    return (np.searchsorted(starts, [end for _, end in passages]) - 1).clip(0)
