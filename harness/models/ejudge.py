"""EJudge (Wei et al., ACL 2024, section 4): elements, then category and rule, then a verdict."""

from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from harness.cases import UNNAMED, Case
from harness.models.base import Arrays, Choice, Item, Task, Verdict
from harness.models.classifier import EncoderNetwork, Reading

# The paper's grid, with larger values of beta: cosines span far less than logits do.
ETAS = (3, 5, 1)
ALPHAS = (0.5, 0.3, 0.1)
BETAS = (10, 3, 30, 1, 0.5, 0.3, 0.1)
UNSEARCHED_GAP = 1.0
"""The least gap in logits between the charges that the Verifier searches and the rest."""


class EJudge(EncoderNetwork):
    def __init__(self, task: Task, device: str | None = None, folder: Path | None = None) -> None:
        super().__init__(task, device, folder)
        width = self.encoder.width
        names, self.category_of = np.unique([c.category for c in task.charges], return_inverse=True)
        self.membership = self.tensor(np.eye(len(names), dtype=np.float32)[self.category_of])
        self.category_selector = nn.Linear(2 * width, len(names))
        self.element_projection = nn.Linear(width, width)
        self.rule_projection = nn.Linear(width, width, bias=False)
        for projection in (self.element_projection, self.rule_projection):
            nn.init.eye_(projection.weight)
        # Stands in for the Rule Selector in its ablation. It does not train the encoder.
        self.plain_classifier = nn.Linear(2 * width, len(task.charges))
        self.to(self.device)
        self._rules: Tensor | None = None
        if not self.recipe.tune_rules and not folder:
            self.eval()
            with torch.no_grad():
                self._rules = self._encode_rules()

    def weights(self) -> Arrays:
        fixed = {} if self.recipe.tune_rules else {"rules": self.rules().cpu().numpy()}
        return super().weights() | fixed

    def load_weights(self, weights: Arrays) -> None:
        super().load_weights(weights)
        self._rules = self.tensor(weights["rules"]) if "rules" in weights else None

    def rules(self) -> Tensor:
        """(charges, hidden). Rules that are tuned are encoded anew after every step."""
        if self.recipe.tune_rules and self.training:
            self._rules = None
            return self._encode_rules()
        if self._rules is None:
            self._rules = self._encode_rules()
        return self._rules

    def _encode_rules(self) -> Tensor:
        texts = [Case("", f"{charge.name}: {charge.definition}") for charge in self.task.charges]
        encoded = self.encoder([(text, UNNAMED) for text in texts], whole=True)
        rules = torch.stack([clauses.pool() for clauses in encoded])
        return rules - rules.mean(0)  # what all legal rules share tells none apart

    def rule_scores(self, reading: Reading) -> Tensor:
        """The cosine of each defendant's elements and each legal rule (eq. 5)."""
        elements = F.normalize(self.element_projection(self.dropout(reading.elements)), dim=-1)
        rules = F.normalize(self.rule_projection(self.rules()), dim=-1)
        return elements @ rules.T  # (defendants, charges)

    def loss(self, items: list[Item]) -> Tensor:
        assert self.recipe.temperature
        reading = self.read(items)
        gold = self.gold(items, reading)
        shares = gold / gold.sum(-1, keepdim=True)
        categories = self.category_selector(self.dropout(reading.joined))
        matches = self.rule_scores(reading) / self.recipe.temperature
        return (
            reading.loss
            + F.cross_entropy(categories, shares @ self.membership)  # eq. 4
            + contrastive_loss(matches, gold)
            + F.cross_entropy(matches, shares)  # the same contrast, as the Verifier will ask it
            + F.cross_entropy(self.plain_classifier(reading.joined.detach()), shares)
        )

    def forward(self, items: list[Item]) -> list[dict[str, Tensor]]:
        reading = self.read(items)
        columns = {
            "categories": self.category_selector(reading.joined),
            "rules": self.rule_scores(reading),
            "plain": self.plain_classifier(reading.joined),
            "kinds": reading.kinds,
        }
        return [{key: rows[row] for key, rows in columns.items()} for row in range(len(items))]

    def choices(self) -> list[Choice]:
        grid = product(ETAS, ALPHAS, BETAS, super().choices())
        return [
            {"eta": eta, "alpha": alpha, "beta": beta} | rest for eta, alpha, beta, rest in grid
        ]

    def decide(self, output: Arrays, choice: Choice) -> tuple[str, ...]:
        scores, searched = self._verify(output, choice)
        return self.pick(np.exp(np.where(searched, scores, -np.inf)), choice)

    def charge_logits(self, output: Arrays, choice: Choice) -> np.ndarray:
        scores, searched = self._verify(output, choice)
        logits = scores.astype(float) - np.log(choice.get("threshold", 1))
        ceiling = min(0, logits[searched].min()) - UNSEARCHED_GAP
        logits[~searched] -= logits[~searched].max(initial=ceiling) - ceiling
        return logits

    def _verify(self, output: Arrays, choice: Choice) -> tuple[np.ndarray, np.ndarray]:
        """Each charge's score against the best's, and whether its category is searched.

        This is eq. 7 to 9 in logarithms, where the softmax denominators drop out.
        """
        categories = output["categories"]
        eta, alpha, matches = choice["eta"], choice["alpha"], choice["beta"] * output["rules"]
        match choice.get("variant"):
            case "no-category-selector":
                eta, alpha = len(categories), 0
            case "no-rule-selector":
                matches = output["plain"]
            case "no-verifier":
                eta = 1
        scores = alpha * categories[self.category_of] + matches
        searched = categories[self.category_of] >= np.sort(categories)[-eta:][0]
        return scores - scores[searched].max(), searched

    def explain(self, item: Item, output: Arrays, choice: Choice) -> Verdict:
        verdict = super().explain(item, output, choice)
        if choice.get("variant") == "no-rule-selector":
            return verdict
        matches = dict(zip(self.charge_names, output["rules"], strict=True))
        return replace(verdict, rule=max(verdict.charges, key=matches.__getitem__))


def contrastive_loss(matches: Tensor, gold: Tensor) -> Tensor:
    """Eq. 6: a rule must prefer its own charge's elements to the batch's other elements."""
    negatives = matches.masked_fill(gold.bool(), -1e4).logsumexp(0)  # (charges,)
    return F.softplus(negatives - matches)[gold.bool()].mean()
