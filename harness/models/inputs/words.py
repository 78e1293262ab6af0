"""Merging a window's tokens into words, which halves a Chinese text."""

import re

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from harness.cases import Case
from harness.datasets.text import CHINESE
from harness.mentions import find_mentions
from harness.models.inputs.windows import NO_CLAUSE, Role, Window


def word_starts(case: Case) -> np.ndarray:
    """The text between names is cut on its own, so that no name can move a boundary."""
    edges = [0, *(at for span in find_mentions(case) for at in (span.start, span.end))]
    starts = list(edges)
    for start, end in zip(edges[::2], [*edges[1::2], len(case.facts)], strict=True):
        text = case.facts[start:end]
        if CHINESE.search(text):
            import rjieba

            starts += [start + at for word, at, _ in rjieba.tokenize(text) if word[0].isalnum()]
        else:
            starts += [start + word.start() for word in re.finditer(r"\w+", text)]
    return np.sort(starts)


def opens_a_word(window: Window, starts: np.ndarray) -> np.ndarray:
    """For each token. Punctuation joins the word before it."""
    words = np.searchsorted(starts, window.starts, "right")
    moves = (np.diff(words, prepend=-1) != 0) | (np.diff(window.clauses, prepend=-1) != 0)
    return moves | (window.clauses == NO_CLAUSE) | (window.roles >= Role.OWN_NAME)


def merge(states: Tensor, first: np.ndarray) -> Tensor:
    """Each word's mean direction, at the mean length that the next layer expects."""
    words = torch.as_tensor(first.cumsum() - 1, device=states.device)
    sums = states.new_zeros(first.sum(), states.shape[1]).index_add(0, words, states)
    lengths = sums.new_zeros(len(sums)).index_add(0, words, states.norm(dim=-1))
    return F.normalize(sums, dim=-1) * (lengths / torch.bincount(words))[:, None]
