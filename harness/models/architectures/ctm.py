"""`ctm` (Liu et al., COLING 2022), a baseline of Wei et al., 2024."""

from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from harness.models.base import Item, Task
from harness.models.layers.attention import WIDTH, BiGru, GlobalAttention
from harness.models.layers.classes import Classes
from harness.models.layers.word_network import ClauseReader, WordNetwork, Words, WordsRecipe
from harness.models.network import Contrastive
from harness.models.recipe import Need

FREQUENT_SHARE = 0.4
CATEGORY_MARGIN = 0.5
CHARGE_MARGIN = 0.3


class CtmRecipe(WordsRecipe):
    @property
    def needs(self) -> set[Need]:
        return {"categories"}


class Decoder(nn.Module):
    """One cell names the category, and the next, from its state, the charge."""

    def __init__(self, categories: int, charges: int) -> None:
        super().__init__()
        self.cells = nn.ModuleList(nn.GRUCell(WIDTH, WIDTH) for _ in range(2))
        self.category_head = nn.Linear(WIDTH, categories)
        self.charge_head = nn.Linear(WIDTH, charges)

    def forward(self, facts: Tensor) -> tuple[Tensor, Tensor]:
        state = self.cells[0](facts)
        return self.category_head(state), self.charge_head(self.cells[1](facts, state))


class Relation(nn.Module):
    def __init__(self, margin: float) -> None:
        super().__init__()
        self.margin = margin
        self.first, self.second = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH, bias=False)
        self.out = nn.Linear(WIDTH, WIDTH, bias=False)

    def forward(self, rows: Tensor, is_positive: Tensor, is_negative: Tensor) -> Tensor:
        """The mean loss of the triplets that two (anchors, others) masks allow."""
        relations = self.out((self.first(rows)[:, None] + self.second(rows)).sigmoid())
        to_itself = self.out((self.first(rows) + self.second(rows)).sigmoid())
        distances = (relations - to_itself[:, None]).square().sum(-1)  # (anchors, others)
        hinges = (self.margin + distances[:, :, None] - distances[:, None]).relu()
        is_triplet = is_positive[:, :, None] & is_negative[:, None]
        return torch.where(is_triplet, hinges, 0).sum() / is_triplet.sum().clamp(min=1)


class Ctm(WordNetwork, Contrastive):
    """CTM: triplets of cases are contrasted, and frequent and rare charges have a decoder each."""

    recipe: CtmRecipe

    def __init__(self, task: Task, device: str | None = None, folder: Path | None = None) -> None:
        super().__init__(task, device)
        self.categories = Classes([charge.category for charge in task.charges])
        self.word_gru, self.reader, self.attention = BiGru(), ClauseReader(), GlobalAttention()
        self.gate = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, 1))
        self.frequent = Decoder(self.categories.count, len(task.charges))
        self.rare = Decoder(self.categories.count, len(task.charges))
        self.by_category, self.by_charge = Relation(CATEGORY_MARGIN), Relation(CHARGE_MARGIN)

    def begin(self, items: list[Item]) -> None:
        super().begin(items)
        counts = self.targets([item.charges for item in items]).sum(0)
        ranked = np.argsort(-counts, kind="stable")
        self._frequent = self.tensor(ranked[: max(1, round(FREQUENT_SHARE * len(ranked)))])

    def encode(self, words: Words) -> Tensor:
        return self.attention(self.reader(words, words.read_clauses(self.word_gru)))

    def decode(self, facts: Tensor, is_frequent: Tensor) -> list[Tensor]:
        """(passages, categories) and (passages, charges) logits."""
        pairs = zip(self.frequent(facts), self.rare(facts), strict=True)
        return [torch.where(is_frequent[:, None], frequent, rare) for frequent, rare in pairs]

    def scores(self, words: Words) -> Tensor:
        facts = self.encode(words)
        return self.probabilities(self.decode(facts, self.gate(facts)[:, 0] > 0)[1])

    def losses(self, words: Words, items: list[Item]) -> Tensor:
        return self._losses_of(self.encode(words), self.passage_gold(items))

    def loss(self, items: list[Item]) -> Tensor:
        return Contrastive.loss(self, items)

    def terms(self, items: list[Item]) -> tuple[Tensor, Tensor]:
        words, counts = self.words_of(items)
        facts = self.encode(words)
        losses = self._losses_of(facts, self.passage_gold(items))
        rows = torch.stack([own.mean(0) for own in facts.split(counts)])
        return self.mean_of_passages(losses, counts, items), rows

    def contrast(self, rows: Tensor, items: list[Item]) -> Tensor:
        gold = self.gold(items)
        categories = self.categories.of(gold)
        is_other = ~torch.eye(len(gold), dtype=torch.bool, device=gold.device)
        same_charge, same_category = gold @ gold.T > 0, categories @ categories.T > 0
        is_negative = ~same_category & self._is_frequent(gold)
        by_category = self.by_category(rows, same_category & is_other, is_negative)
        return by_category + self.by_charge(rows, same_charge & is_other, is_negative)

    def _losses_of(self, facts: Tensor, gold: Tensor) -> Tensor:
        facts, is_frequent = self.dropout(facts), self._is_frequent(gold)
        categories, charges = self.decode(facts, is_frequent)
        by_gate = F.binary_cross_entropy_with_logits(
            self.gate(facts)[:, 0], is_frequent.float(), reduction="none"
        )
        return (
            by_gate + self.categories.losses(categories, gold) + self.charge_losses(charges, gold)
        )

    def _is_frequent(self, gold: Tensor) -> Tensor:
        return gold[:, self._frequent].sum(1) > 0

    def departures(self) -> list[str]:
        return [
            *super().departures(),
            "Categories stand in for articles, there are no terms, and frequency is the charge's.",
            "Every triplet of the batch is contrasted. Negatives are of another category.",
            "The gate picks the decoder. The released code picks it from the gold label.",
        ]


ARCHITECTURE = Ctm
