"""`hmn` (Wang et al., SIGIR 2019), a baseline of both papers."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from harness.cases import Charge
from harness.models.base import Item, Task
from harness.models.layers.attention import WIDTH, BiGru, States
from harness.models.layers.charge_table import OnTable, Table, TableRecipe
from harness.models.layers.classes import DEEP_HEADS, Classes, deep_head
from harness.models.layers.word_network import Words
from harness.models.recipe import Need


class HmnRecipe(TableRecipe):
    shipped = "parents.csv"

    @property
    def needs(self) -> set[Need]:
        return super().needs | {"definitions"}


class Hmn(OnTable):
    """HMN: what sibling definitions share finds the parent, and the rest finds the charge."""

    recipe: HmnRecipe

    def __init__(self, task: Task, device: str | None = None, folder: Path | None = None) -> None:
        super().__init__(task, device, folder)
        self.parents = Classes(next(iter(self.table.values())))
        self.fact_gru, self.definition_gru = BiGru(), BiGru()
        self.parent_head = deep_head(2 * WIDTH, self.parents.count)
        self.family_sizes = np.bincount(self.parents.of_charges).tolist()
        self.child_heads = nn.ModuleList(deep_head(2 * WIDTH, size) for size in self.family_sizes)

    def stand_in(self, charges: Sequence[Charge]) -> Table:
        return {"parent": [charge.category for charge in charges]}

    def split_definitions(self) -> tuple[Tensor, Tensor]:
        """(charges, width) twice: what each shares with its siblings, and what it does not."""
        states = self.words_of_texts(self.definitions()).read(self.definition_gru)
        siblings = F.normalize(self.parents.members @ self.parents.members.T, p=1)
        centres = siblings @ F.normalize(states.mean())
        likeness = F.normalize(states.values, dim=-1) @ centres[..., None]  # (charges, words, 1)
        shared = states.values * likeness
        parts = shared, states.values - shared
        common, distinct = (States(part, states.lengths).max() for part in parts)
        return common, distinct

    def read(self, words: Words) -> tuple[Tensor, Tensor]:
        """(passages, parents) and (passages, charges) logits."""
        facts = words.read(self.fact_gru)
        common, distinct = self.split_definitions()
        order = self.tensor(self.parents.of_charges.argsort(kind="stable"))
        families = distinct[order].split(self.family_sizes)
        children = [
            head(match(family, facts))
            for head, family in zip(self.child_heads, families, strict=True)
        ]
        return self.parent_head(match(common, facts)), torch.cat(children, 1)[:, order.argsort()]

    def scores(self, words: Words) -> Tensor:
        parents, children = self.read(words)
        return parents.sigmoid() @ self.parents.members.T * children.sigmoid()

    def losses(self, words: Words, items: list[Item]) -> Tensor:
        gold = self.passage_gold(items)
        in_parent = self.parents.of(gold)
        parents, children = self.read(words)
        by_parent = F.binary_cross_entropy_with_logits(parents, in_parent, reduction="none")
        by_child = F.binary_cross_entropy_with_logits(children, gold, reduction="none")
        return by_parent.sum(1) + (by_child * (in_parent @ self.parents.members.T)).sum(1)

    def departures(self) -> list[str]:
        return [
            *super().departures(),
            DEEP_HEADS,
            "Layer norm follows the weighted average, since before it would cancel the weights.",
            "A charge's score is its parent's times its own. The released code picks the parent "
            "from the gold label.",
        ]


def match(labels: Tensor, facts: States) -> Tensor:
    """(passages, 2 × width): the words and the (labels, width) rows, weighted by each other."""
    affinity = torch.einsum("lw,ptw->lpt", labels, facts.values)
    of_facts = facts.mean() + facts.weighted(affinity).mean(0)
    weights = States(affinity.softmax(0).permute(1, 2, 0), facts.lengths).mean()
    of_labels = labels.mean(0) + weights @ labels
    return torch.cat([F.layer_norm(side, [WIDTH]) for side in (of_facts, of_labels)], dim=1)


ARCHITECTURE = Hmn
