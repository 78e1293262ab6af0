"""`bm25-vote`: the charges of the cases that similar-N would show an LLM, with no LLM."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np

from harness.cases import Case
from harness.models.base import Arrays, Choice, Item, Model
from harness.prompting.bm25 import Bm25Index, best
from harness.prompting.demonstrations import find_repeats

NEIGHBOURS = (4, 1, 2, 8, 16, 32)


class Bm25Vote(Model):
    """A neighbour's vote weighs its BM25 score, and is split among its defendants."""

    def fit(self, items: list[Item], dev_score: Callable[[], float], checkpoint: Path) -> None:
        examples = {item.case.id: item.example for item in items}.values()
        cases = json.dumps([(e.case.id, e.case.facts) for e in examples], ensure_ascii=False)
        votes = [self.targets(list(example.charges.values())).mean(0) for example in examples]
        self.load_weights(
            {"cases": np.frombuffer(cases.encode(), np.uint8), "votes": np.stack(votes)}
        )

    def outputs(self, items: list[Item]) -> list[Arrays]:
        cases = list(dict.fromkeys(item.case for item in items))
        rows = self._index.scores([case.facts for case in cases])
        shares = {}
        for case, scores, barred in zip(cases, rows, find_repeats(self._cases, cases), strict=True):
            scores[list(barred)] = 0
            nearest = best(scores, max(NEIGHBOURS))
            weights, votes = scores[nearest] + 1e-9, self._weights["votes"][nearest]
            tallies = [np.average(votes[:n], 0, weights[:n]) for n in NEIGHBOURS]
            shares[case] = {"votes": np.stack(tallies)}
        return [shares[item.case] for item in items]

    def weights(self) -> Arrays:
        return self._weights

    def load_weights(self, weights: Arrays) -> None:
        self._weights = weights
        self._cases = [Case(*pair) for pair in json.loads(weights["cases"].tobytes())]
        self._index = Bm25Index(case.facts for case in self._cases)

    def choices(self) -> list[Choice]:
        others = super().choices()
        return [{"neighbours": count} | rest for count in NEIGHBOURS for rest in others]

    def decide(self, item: Item, output: Arrays, choice: Choice) -> tuple[str, ...]:
        return self.pick(output["votes"][NEIGHBOURS.index(choice["neighbours"])], choice)
