"""The charges that a request ranks, as a tree of tokens that grows from its prompt."""

from collections import defaultdict
from collections.abc import Callable, Mapping

import numpy as np

from harness.backends.protocol import Reply
from harness.prompting.answers import AnswerForm

Path = tuple[int, ...]
"""The tokens from the end of the stem to a node."""


class ChargeTree:
    def __init__(
        self, prompt: list[int], form: AnswerForm, encode: Callable[[str], list[int]]
    ) -> None:
        pieces = form.pieces()
        (opening,) = next(pieces)
        self.stem = prompt + encode(opening)
        # A charge comes once for each thing that may follow it: the end, or another charge.
        self._answers = [tuple(encode(answer)) for answer in pieces.send(0)]
        self._charge_count = len(form.charges)
        branches: dict[Path, set[int]] = defaultdict(set)
        for answer in self._answers:
            for depth, token in enumerate(answer):
                branches[answer[:depth]].add(token)
        self.branches = {path: sorted(branches[path]) for path in sorted(branches)}
        """The tokens that may follow each path. The empty path is first."""

    def reply(self, log_probabilities: Mapping[Path, Mapping[int, float]]) -> Reply:
        answers = [
            sum(log_probabilities[answer[:depth]][token] for depth, token in enumerate(answer))
            for answer in self._answers
        ]
        charges = np.logaddexp.reduce(np.reshape(answers, (-1, self._charge_count)))
        read = len(self.stem) + len(self.branches) - 1
        return Reply("", "answered", read, 0, likelihoods=charges.round(4).tolist())
