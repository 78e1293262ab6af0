"""Fit the aligner's weights: `python -m aligner_training.train`.

A reply is labelled only with what it gives each defendant. Which mention says so, and of whom, is
learned by raising the probability that some mention gives each charge meant, and none any other.
"""

from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.sparse import csr_array

from aligner_training.compose import composed
from aligner_training.replies import FOLDER, Reply, candidates, read_replies
from harness.alignment import prose
from harness.alignment.catalogue import Catalogue
from harness.alignment.defendants import Defendants
from harness.alignment.findings import NOBODY, Owner
from harness.alignment.outline import Outline
from harness.alignment.text import normalise

WEIGHTS = Path(prose.__file__).with_name("weights.tsv")
COMPOSED = 5000
WORTH = {"reasoned": 10, "written": 10, "short": 40}
"""How many composed replies one from each file is worth."""
PENALTY = 2.5
WORD_SCALE = 0.5
"""Shrinks the features of single words, so that cues and structure carry what they can."""
RAREST = 3
SMALLEST_WEIGHT = 0.04


class Features:
    """A sparse matrix with a row for each list of features."""

    def __init__(self, rows: list[list[str]]):
        counts = Counter(feature for row in rows for feature in row)
        self.names = sorted(feature for feature, count in counts.items() if count >= RAREST)
        columns = {name: column for column, name in enumerate(self.names)}
        is_lexical = [name.startswith(("word", "next", "shape", "by")) for name in self.names]
        self.scales = np.where(is_lexical, WORD_SCALE, 1.0)
        cells = np.array(
            [(r, columns[f]) for r, row in enumerate(rows) for f in row if f in columns]
        )
        self.matrix = csr_array((self.scales[cells[:, 1]], cells.T), (len(rows), len(columns)))

    def lines(self, column: str, weights: np.ndarray) -> list[str]:
        pairs = zip(self.names, weights * self.scales, strict=True)
        return [f"{column}\t{w:.2f}\t{name}\n" for name, w in pairs if abs(w) >= SMALLEST_WEIGHT]


class Problem:
    """Every belief that the replies give rise to, and the mentions that move each."""

    def __init__(self, replies: list[tuple[Reply, int]]):
        stances: list[list[str]] = []
        choices: list[list[str]] = []
        statement_of_choice: list[int] = []
        targets: list[bool] = []
        importance: list[int] = []
        moves = []  # a pair of belief and mention, and a choice that links them
        belief_of_pair: list[int] = []
        for reply, weight in replies:
            steps: dict[tuple[Owner, str], dict[int, list[int]]] = defaultdict(dict)
            defendants = Defendants(tuple(reply.meant))
            outline = Outline(_catalogue(reply.charges), defendants, normalise(reply.reply))
            for charge, features, options in prose.statements(outline):
                for choice in options:
                    for owner in choice.names:
                        step = steps[owner, charge].setdefault(len(stances), [])
                        step.append(len(choices))
                    choices.append(choice.features)
                    statement_of_choice.append(len(stances))
                stances.append(features)
            for (owner, charge), movers in steps.items():
                for group in movers.values():
                    moves += [(len(belief_of_pair), choice) for choice in group]
                    belief_of_pair.append(len(targets))
                targets.append(
                    charge in (reply.unassigned if owner is NOBODY else reply.meant[owner])
                )
                importance.append(weight)
        self.stances, self.choices = Features(stances), Features(choices)
        self._statement = torch.tensor(statement_of_choice)
        self._pair, self._choice = torch.tensor(moves).T
        self._belief = torch.tensor(belief_of_pair)
        self._targets, self._importance = torch.tensor(targets), torch.tensor(importance)

    def split(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return weights[: len(self.stances.names)], weights[len(self.stances.names) :]

    def loss_and_gradient(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        matrices = self.stances.matrix, self.choices.matrix
        scores = [
            torch.tensor(matrix @ part, requires_grad=True)
            for matrix, part in zip(matrices, self.split(weights), strict=True)
        ]
        beliefs = self._beliefs(*scores)
        likelihoods = torch.where(self._targets, beliefs, 1 - beliefs)
        loss = -(self._importance * (likelihoods + 1e-4).log()).sum()
        gradients = zip(matrices, torch.autograd.grad(loss, scores), strict=True)
        gradient = np.concatenate([(matrix.T @ part.numpy()) for matrix, part in gradients])
        return loss.item() + PENALTY * (weights @ weights) / 2, gradient + PENALTY * weights

    def _beliefs(self, stance_scores: torch.Tensor, choice_scores: torch.Tensor) -> torch.Tensor:
        odds = choice_scores.exp()
        totals = odds.new_zeros(len(stance_scores)).index_add(0, self._statement, odds)
        effects = odds * (stance_scores.sigmoid() / totals)[self._statement]
        pairs = odds.new_zeros(len(self._belief)).index_add(0, self._pair, effects[self._choice])
        doubts = (1 - pairs).clamp(min=1e-9).log()
        return 1 - odds.new_zeros(len(self._targets)).index_add(0, self._belief, doubts).exp()


@cache
def _catalogue(charges: str | tuple[str, ...]) -> Catalogue:
    return Catalogue(candidates(charges))


def main() -> None:
    torch.set_num_threads(1)
    written = [
        (reply, worth)
        for name, worth in WORTH.items()
        for reply in read_replies(FOLDER / "replies" / f"{name}.jsonl")
    ]
    problem = Problem(written + [(reply, 1) for reply in composed(COMPOSED)])
    start = np.zeros(len(problem.stances.names) + len(problem.choices.names))
    fitted = minimize(
        problem.loss_and_gradient, start, jac=True, method="L-BFGS-B", options={"maxiter": 150}
    )
    stances, owners = problem.split(fitted.x)
    lines = problem.stances.lines("gives", stances) + problem.choices.lines("owner", owners)
    WEIGHTS.write_text("".join(["# Written by aligner_training/train.py.\n", *lines]), "utf-8")
    print(f"{len(lines)} weights from {len(written)} written and {COMPOSED} composed replies")


if __name__ == "__main__":
    main()
