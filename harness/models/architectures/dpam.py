"""`dpam` (Wang et al., SIGIR 2018), a baseline of both papers."""

from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from harness.models.base import Choice, Item, Task
from harness.models.layers.attention import WIDTH, States
from harness.models.layers.word_network import WordNetwork, Words, WordsRecipe
from harness.models.recipe import Need

FILTER_WIDTHS = (3, 4, 5)
THRESHOLD_RANGE = (0.1, 0.9)
LEAST_COSINE = 1e-3


class DpamRecipe(WordsRecipe):
    @property
    def needs(self) -> set[Need]:
        return {"definitions"}


class Dpam(WordNetwork):
    """DPAM: a threshold for each case and charge, and charges paired by their definitions."""

    recipe: DpamRecipe

    def __init__(self, task: Task, device: str | None = None, folder: Path | None = None) -> None:
        super().__init__(task, device)
        self.filters = nn.ModuleList(nn.Conv1d(WIDTH, WIDTH, size) for size in FILTER_WIDTHS)
        self.classifier = nn.Linear(len(FILTER_WIDTHS) * WIDTH, len(task.charges))
        self.thresholds = nn.Linear(len(FILTER_WIDTHS) * WIDTH, len(task.charges))

    def encode(self, words: Words) -> Tensor:
        columns = States.of(words.rows, words.lengths).values.mT  # (passages, width, words)
        features = [
            States(layer(F.pad(columns, (0, size - 1))).mT, words.lengths).max()
            for size, layer in zip(FILTER_WIDTHS, self.filters, strict=True)
        ]
        return torch.cat(features, dim=1).relu()

    def scores(self, words: Words) -> Tensor:
        facts = self.encode(words)
        thresholds = self.thresholds(facts).clamp(*THRESHOLD_RANGE)
        return (1 + self.classifier(facts).sigmoid() - thresholds) / 2  # 0.5 at the threshold

    def choices(self) -> list[Choice]:
        return super().choices()[:1]

    def losses(self, words: Words, items: list[Item]) -> Tensor:
        gold, facts = self.passage_gold(items), self.dropout(self.encode(words))
        logits = self.classifier(facts)
        plain = F.binary_cross_entropy_with_logits(logits, gold, reduction="none")
        margins = (2 * gold - 1) * (logits.sigmoid() - self.thresholds(facts))
        definitions = F.normalize(self.encode(self.words_of_texts(self.definitions())))
        ties = (definitions @ definitions.T).clamp(min=LEAST_COSINE).log()  # (charges, charges)
        pairwise = -gold * (F.logsigmoid(logits) + self._co_occurring(items, gold) @ ties)
        return (plain + F.softplus(-margins) + pairwise).mean(1) / 2

    def _co_occurring(self, items: list[Item], gold: Tensor) -> Tensor:
        if self.recipe.by_sentence:
            return gold
        of_cases = [[c for own in item.example.charges.values() for c in own] for item in items]
        return self.tensor(self.targets(of_cases))

    def departures(self) -> list[str]:
        own = ["Charge definitions stand in for articles."]
        if not self.recipe.by_sentence:
            own.append("The pairwise loss ties a charge to those of the case's other defendants.")
        return [*super().departures(), *own]


ARCHITECTURE = Dpam
