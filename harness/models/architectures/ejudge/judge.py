"""What EJudge's two forms share: the selectors, the legal rules' vectors and the verdict."""

from abc import abstractmethod
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from harness.cases import UNNAMED, Case
from harness.models.architectures.ejudge.recipe import EJudgeRecipe
from harness.models.architectures.ejudge.verifier import as_logits, verify
from harness.models.base import Arrays, Choice, Item, Task, Verdict, holding
from harness.models.inputs.passages import clauses_of, element_evidence
from harness.models.layers.elements import BOTH_SOURCES, ElementSelector
from harness.models.layers.fine_tuning import FineTuned
from harness.models.network import Contrastive


class Judge(FineTuned, Contrastive):
    recipe: EJudgeRecipe
    membership: Tensor  # (charges, categories)

    def __init__(self, task: Task, device: str | None = None, folder: Path | None = None) -> None:
        super().__init__(task, device, folder)
        self.reads_one_per_charge = self.recipe.one_per_charge
        width = self.encoder.width
        names, self.category_of = np.unique([c.category for c in task.charges], return_inverse=True)
        membership = torch.eye(len(names))[self.category_of]
        self.register_buffer("membership", membership, persistent=False)
        self.element_selector = ElementSelector(width)
        self.category_selector = nn.Linear(2 * width, len(names))
        self.element_projection = identity(width)
        self._rules: Tensor | None = None
        if not self.recipe.tune_rules and not folder:
            self.eval()
            with torch.no_grad():
                self._rules = self._encode_rules()

    @abstractmethod
    def matches(self, output: Arrays, choice: Choice) -> np.ndarray:
        """The Rule Selector's term of each charge's score."""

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
            with nullcontext() if self.step % self.recipe.rule_interval == 0 else torch.no_grad():
                return self._encode_rules()
        if self._rules is None:
            self._rules = self._encode_rules()
        return self._rules

    def _encode_rules(self) -> Tensor:
        texts = [Case("", f"{charge.name}: {charge.definition}") for charge in self.task.charges]
        rules = self.encoder([(text, UNNAMED) for text in texts], whole=True).pool()
        return rules - rules.mean(0)  # what all legal rules share tells none apart

    def shares(self, items: list[Item]) -> Tensor:
        gold = self.gold(items)
        return gold / gold.sum(-1, keepdim=True)

    def contrast(self, rows: Tensor, items: list[Item]) -> Tensor:
        """Eq. 6: a rule must prefer its own charge's elements to the batch's other elements."""
        matches = rows.flatten(0, 1)  # from (defendants, views, charges)
        gold = self.gold(items)[:, None].expand_as(rows).flatten(0, 1)
        negatives = matches.masked_fill(gold.bool(), -1e4).logsumexp(0)  # (charges,)
        return (F.softplus(negatives - matches) * gold).sum() / gold.sum()

    def decide(self, output: Arrays, choice: Choice) -> tuple[str, ...]:
        scores, searched = self._verify(output, choice)
        return self.pick(np.exp(np.where(searched, scores, -np.inf)), choice)

    def charge_logits(self, output: Arrays, choice: Choice) -> np.ndarray:
        return as_logits(*self._verify(output, choice), choice)

    def _verify(self, output: Arrays, choice: Choice) -> tuple[np.ndarray, np.ndarray]:
        return verify(output["categories"], self.matches(output, choice), self.category_of, choice)

    def explain(self, item: Item, output: Arrays, choice: Choice) -> Verdict:
        has_rules = "no-rule-selector" not in (choice.get("variant"), self.recipe.ablation)
        return Verdict(
            self.decide(output, choice),
            element_evidence(clauses_of(item.case.facts), output["kinds"]),
            self.charge_names[output["rules"].argmax()] if has_rules else "",
        )

    def departures(self) -> list[str]:
        recipe = self.recipe
        stated: dict[str, object] = {
            BOTH_SOURCES: True,
            "Of a case's defendants who share their charges, each epoch reads one, who counts for "
            "all.": recipe.one_per_charge,
            "The legal rules are encoded once, by the pretrained encoder.": not recipe.tune_rules,
            f"The gradient passes through the rules at one step in {recipe.rule_interval}.": (
                recipe.tune_rules and recipe.rule_interval > 1
            ),
            "The negatives of eq. 6 are the batch's other defendants, not four samples, and the "
            "loss also runs from elements to rules.": not recipe.ablation,
            f"τ is {recipe.temperature}, not searched.": not recipe.search_temperature,
            "-CS and -V reuse these weights. Without the Verifier, the likeliest category alone is "
            "searched, which is η = 1.": True,
        }
        return [*super().departures(), *holding(stated)]


def identity(width: int, bias: bool = True) -> nn.Linear:
    layer = nn.Linear(width, width, bias)
    nn.init.eye_(layer.weight)
    return layer


def cosines(vectors: Tensor, rules: Tensor) -> Tensor:
    """Eq. 5, for every legal rule."""
    return F.normalize(vectors, dim=-1) @ F.normalize(rules, dim=-1).T
