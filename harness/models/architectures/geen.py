"""`geen` (Lyu et al., 2022, who call it CEEN), a baseline of Wei et al., 2024."""

from collections.abc import Sequence
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from harness.cases import Charge
from harness.models.base import Item, Task
from harness.models.layers.attention import WIDTH, BiGru, States
from harness.models.layers.charge_table import OnTable, Table, TableRecipe
from harness.models.layers.classes import DEEP_HEADS, Classes, deep_head
from harness.models.layers.word_network import ClauseReader, Words

FIRST_KEEP_LOGIT = 2.0
"""A policy starts by keeping most clauses."""
POLICY_HIDDEN = 64
SHARE_KEEPING_ALL = 0.375
"""Of the steps, as the authors' 30 epochs of 80."""


class GeenRecipe(TableRecipe):
    shipped = "element-classes.csv"


class Element(nn.Module):
    """One element's reader of the clauses, its policy for keeping them, and its head."""

    def __init__(self, classes: Classes) -> None:
        super().__init__()
        self.classes = classes
        self.reader = ClauseReader()
        self.key = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.Tanh())
        self.query = nn.Linear(WIDTH, 1, bias=False)
        self.policy_gru = BiGru()
        self.policy = nn.Sequential(
            nn.Linear(WIDTH, POLICY_HIDDEN), nn.ReLU(), nn.Linear(POLICY_HIDDEN, 1)
        )
        self.head = deep_head(WIDTH, classes.count)

    def keep_logits(self, clauses: States) -> Tensor:
        """(passages, clauses). The reward trains the policy alone."""
        keys = States(self.key(clauses.values).detach(), clauses.lengths)
        return self.policy(self.policy_gru(keys).values)[..., 0] + FIRST_KEEP_LOGIT

    def pool(self, clauses: States, is_kept: Tensor) -> Tensor:
        """Where no clause is kept, all are."""
        is_dropped = ~is_kept & (is_kept & clauses.is_real()).any(1, keepdim=True)
        scores = self.query(self.key(clauses.values))[..., 0]
        return clauses.weighted(scores.masked_fill(is_dropped, -torch.inf))


class Geen(OnTable):
    """GEEN: each criminal element has its own clause selector, trained by reward."""

    recipe: GeenRecipe

    def __init__(self, task: Task, device: str | None = None, folder: Path | None = None) -> None:
        super().__init__(task, device, folder)
        self.word_gru = BiGru()
        self.elements = [Element(Classes(column)) for column in self.table.values()]
        self.element_layers = nn.ModuleList(self.elements)
        self.classifier = deep_head(len(self.elements) * WIDTH, len(task.charges))

    def stand_in(self, charges: Sequence[Charge]) -> Table:
        return {"target": [c.category for c in charges], "behaviour": [c.name for c in charges]}

    def read(self, words: Words) -> tuple[list[States], Tensor]:
        """Each element's clause states, and (elements, passages, clauses) logits of keeping."""
        states = words.read_clauses(self.word_gru)
        clauses = [element.reader(words, states) for element in self.elements]
        logits = [one.keep_logits(own) for one, own in zip(self.elements, clauses, strict=True)]
        return clauses, torch.stack(logits)

    def judge(self, clauses: list[States], is_kept: Tensor) -> tuple[list[Tensor], Tensor]:
        """Each element's class logits, and the charges'."""
        pooled = list(map(Element.pool, self.elements, clauses, is_kept))
        classes = [element.head(own) for element, own in zip(self.elements, pooled, strict=True)]
        return classes, self.classifier(torch.cat(pooled, dim=1))

    def scores(self, words: Words) -> Tensor:
        clauses, logits = self.read(words)
        return self.probabilities(self.judge(clauses, logits > 0)[1])

    def losses(self, words: Words, items: list[Item]) -> Tensor:
        gold = self.passage_gold(items)
        clauses, logits = self.read(words)
        with_all = self.judge(clauses, torch.ones_like(logits, dtype=torch.bool))
        if self.step < int(SHARE_KEEPING_ALL * self.steps):
            return self._supervised(*with_all, gold)
        actions = torch.bernoulli(logits.detach().sigmoid())
        with_kept = self.judge(clauses, actions.bool())
        advantages = self._rewards(*with_kept, gold) - self._rewards(*with_all, gold)
        surprise = F.binary_cross_entropy_with_logits(logits, actions, reduction="none")
        by_policy = advantages * States(surprise.permute(1, 2, 0), clauses[0].lengths).mean()
        return self._supervised(*with_kept, gold) + by_policy.sum(1)

    def _supervised(self, classes: list[Tensor], charges: Tensor, gold: Tensor) -> Tensor:
        pairs = zip(self.elements, classes, strict=True)
        by_class = torch.stack([element.classes.losses(own, gold) for element, own in pairs])
        return self.charge_losses(charges, gold) + by_class.sum(0)

    def _rewards(self, classes: list[Tensor], charges: Tensor, gold: Tensor) -> Tensor:
        """(passages, elements): 1 for the element's right class, and 1 for the right charge."""
        own = [
            element.classes.of(gold).gather(1, logits.argmax(1, keepdim=True))
            for element, logits in zip(self.elements, classes, strict=True)
        ]
        return torch.cat(own, dim=1) + gold.gather(1, charges.argmax(1, keepdim=True))

    def departures(self) -> list[str]:
        return [
            *super().departures(),
            DEEP_HEADS,
            "There are no articles or terms, and the right charge earns the reward.",
            "The elements share the word-level GRU, and select clauses, not sentences.",
            "The policies learn together with the rest. A reward is set against that of keeping "
            "every clause, not standardised over the batch.",
        ]


ARCHITECTURE = Geen
