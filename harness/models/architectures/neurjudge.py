"""`neurjudge` (Yue et al., SIGIR 2021), a baseline of Wei et al., 2024."""

from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from harness.models.base import Item, Task
from harness.models.layers.attention import WIDTH, BiGru, States
from harness.models.layers.classes import Classes
from harness.models.layers.word_network import WordNetwork, Words, WordsRecipe
from harness.models.recipe import Need

GRAPH_ROUNDS = 2


class NeurJudgeRecipe(WordsRecipe):
    @property
    def needs(self) -> set[Need]:
        return {"categories", "definitions"}


class NeurJudge(WordNetwork):
    """NeurJudge: the first verdict, here the category, splits the facts for the next."""

    recipe: NeurJudgeRecipe

    def __init__(self, task: Task, device: str | None = None, folder: Path | None = None) -> None:
        super().__init__(task, device)
        self.categories = Classes([charge.category for charge in task.charges])
        self.fact_gru, self.definition_gru = BiGru(), BiGru()
        self.category_head = nn.Linear(2 * WIDTH, self.categories.count)
        self.charge_gru = BiGru(4 * WIDTH)
        self.classifier = nn.Linear(WIDTH, len(task.charges))

    def read(self, words: Words) -> tuple[Tensor, Tensor]:
        """(passages, categories) and (passages, charges) logits."""
        facts, definitions = words.read(self.fact_gru), self.words_of_texts(self.definitions())
        charges = definitions.read(self.definition_gru).mean()
        of_categories = F.normalize(self.categories.members.T, p=1) @ charges
        summary = torch.cat([facts.mean(), attended(facts, of_categories)], dim=1)
        categories = self.category_head(self.dropout(summary))
        convicting = self.convicting_part(facts, definitions, categories.argmax(1))
        views = [attended(facts, labels) for labels in (charges, self.set_apart(charges))]
        spread = [view[:, None].expand_as(convicting) for view in views]
        joined = States(torch.cat([facts.values, convicting, *spread], dim=-1), facts.lengths)
        return categories, self.classifier(self.dropout(self.charge_gru(joined).mean()))

    def convicting_part(self, facts: States, definitions: Words, chosen: Tensor) -> Tensor:
        """Each word's state, projected on what it finds in the chosen category's definitions."""
        states = definitions.read(self.fact_gru).rows()  # (all definitions' words, width)
        category_of_word = self.tensor(self.categories.of_charges.repeat(definitions.lengths))
        is_elsewhere = category_of_word != chosen[:, None, None]
        found = (facts.values @ states.T).masked_fill(is_elsewhere, -torch.inf).softmax(-1) @ states
        return projected(facts.values, found)

    def set_apart(self, charges: Tensor) -> Tensor:
        """Take from each charge what it has in common with the others of its category."""
        members = self.categories.members
        others = (members @ members.T) * (1 - torch.eye(len(members), device=members.device))
        neighbours = F.normalize(others, p=1)[..., None]
        for _ in range(GRAPH_ROUNDS):
            charges = charges - (neighbours * projected(charges[:, None], charges)).sum(1)
        return charges

    def scores(self, words: Words) -> Tensor:
        return self.probabilities(self.read(words)[1])

    def losses(self, words: Words, items: list[Item]) -> Tensor:
        gold = self.passage_gold(items)
        categories, charges = self.read(words)
        return (self.categories.losses(categories, gold) + self.charge_losses(charges, gold)) / 2

    def departures(self) -> list[str]:
        return [
            *super().departures(),
            "With no articles or terms, the category takes the charge's place and the charge the "
            "article's. A category's text is its charges' definitions, and those are neighbours.",
        ]


def attended(facts: States, labels: Tensor) -> Tensor:
    """The words, each weighted by the label that it fits best."""
    return facts.weighted((facts.values @ labels.T).amax(-1))


def projected(vectors: Tensor, onto: Tensor) -> Tensor:
    directions = F.normalize(onto, dim=-1)
    return (vectors * directions).sum(-1, keepdim=True) * directions


ARCHITECTURE = NeurJudge
