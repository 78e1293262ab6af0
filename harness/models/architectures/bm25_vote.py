"""`bm25-vote`: the charges of the cases that similar-N would show an LLM, with no LLM."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np

from harness.cases import Case
from harness.datasets.copies import match_sketches, sketches
from harness.models.base import Arrays, Choice, Item, Model, log_odds
from harness.models.inputs.items import by_case
from harness.retrievers import best
from harness.retrievers.bm25 import Bm25Index

NEIGHBOURS = (4, 1, 2, 8, 16, 32)
DOUBT = 0.01
"""The share that every charge is given, and denied, so that no logit is infinite."""


class Bm25Vote(Model):
    """A vote of the most similar training cases.

    A neighbour's vote weighs its BM25 score, and is split among its defendants.
    """

    def fit(self, items: list[Item], dev_score: Callable[[], float], checkpoint: Path) -> None:
        firsts = [case[0] for case in by_case(items)]
        examples = [item.example for item in firsts]
        cases = json.dumps([(e.case.id, e.case.facts) for e in examples], ensure_ascii=False)
        votes = [self.targets(list(example.charges.values())).mean(0) for example in examples]
        weights = {"cases": np.frombuffer(cases.encode(), np.uint8), "votes": np.stack(votes)}
        if self.recipe.extra:
            weights["shares"] = np.array(list(map(self.weight_of, firsts)))
        self.load_weights(weights)

    def outputs(self, items: list[Item]) -> list[Arrays]:
        cases = list(dict.fromkeys(item.case for item in items))
        rows = self._index.scores([case.facts for case in cases])
        copies = match_sketches(self._sketches, sketches(cases))
        shares = {}
        for case, scores, barred in zip(cases, rows, copies, strict=True):
            scores[list(barred)] = 0
            nearest = best(scores, max(NEIGHBOURS))
            counted = scores * self._weights.get("shares", 1)
            weights, votes = counted[nearest] + 1e-9, self._weights["votes"][nearest]
            tallies = [np.average(votes[:n], 0, weights[:n]) for n in NEIGHBOURS]
            shares[case] = {"votes": np.stack(tallies)}
        return [shares[item.case] for item in items]

    def weights(self) -> Arrays:
        return self._weights

    def load_weights(self, weights: Arrays) -> None:
        self._weights = weights
        cases = [Case(*pair) for pair in json.loads(weights["cases"].tobytes())]
        self._index = Bm25Index(case.facts for case in cases)
        self._sketches = sketches(cases)

    def choices(self) -> list[Choice]:
        others = super().choices()
        return [{"neighbours": count} | rest for count in NEIGHBOURS for rest in others]

    def decide(self, output: Arrays, choice: Choice) -> tuple[str, ...]:
        return self.pick(_tally(output, choice["neighbours"]), choice)

    def charge_logits(self, output: Arrays, choice: Choice) -> np.ndarray:
        """A few neighbours leave most charges tied, so the widest vote orders those not given."""
        threshold = choice.get("threshold", 0.5)
        logits = _softened(_tally(output, choice["neighbours"])) - _softened(threshold)
        given = np.isin(self.charge_names, self.decide(output, choice))
        return np.where(given, logits, logits - (1 - _tally(output, max(NEIGHBOURS))))


def _tally(output: Arrays, neighbours: int) -> np.ndarray:
    return output["votes"][NEIGHBOURS.index(neighbours)]


def _softened(shares: np.ndarray | float) -> np.ndarray:
    return log_odds((shares + DOUBT) / (1 + 2 * DOUBT))


ARCHITECTURE = Bm25Vote
