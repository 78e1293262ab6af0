"""`encoder`: a fine-tuned encoder with a linear classifier, with or without crime elements."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from harness.models.base import PROBABILITIES, Arrays, Choice, Item, Task, Verdict
from harness.models.encoder import CaseEncoder, Clauses
from harness.models.network import Network
from harness.models.passages import NONE, clauses_of, element_evidence, kind_shares


@dataclass(frozen=True)
class Reading:
    """A batch of defendants as the encoder and the Element Selector see it."""

    facts: Tensor  # (defendants, hidden), the paper's h_f
    elements: Tensor  # (defendants, hidden), the paper's h_e
    kinds: list[Tensor]  # per defendant: (clauses, kinds + 1) probabilities
    loss: Tensor | float = 0.0

    @property
    def joined(self) -> Tensor:
        return torch.cat([self.facts, self.elements], dim=-1)


class ElementSelector(nn.Module):
    """Labels each clause with the crime element that it states (Wei et al., eq. 2 and 3)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.classifier = nn.Linear(width, NONE + 1)

    def forward(self, items: list[Item], encoded: list[Clauses]) -> Reading:
        """In training, each defendant comes twice: with extracted, then annotated elements."""
        logits = [self.classifier(clauses.means()) for clauses in encoded]
        annotated = [logits[0].new_tensor(kind_shares(clauses_of(i.case.facts), i)) for i in items]
        extracted = [rows.softmax(-1).detach() for rows in logits]
        given = [
            gold if item.example.elements.get(item.defendant) else guess
            for item, gold, guess in zip(items, annotated, extracted, strict=True)
        ]
        views = [extracted, given] if self.training else [given]
        facts = torch.stack([clauses.pool() for clauses in encoded]).repeat(len(views), 1)
        elements = [
            clauses.pool(1 - kinds[:, NONE] + 1e-4)
            for view in views
            for clauses, kinds in zip(encoded, view, strict=True)
        ]
        seen = torch.cat(
            [c.seen() & bool(i.example.elements) for c, i in zip(encoded, items, strict=True)]
        )
        losses = F.cross_entropy(torch.cat(logits), torch.cat(annotated), reduction="none")
        return Reading(
            facts, torch.stack(elements), given, losses[seen].sum() / seen.sum().clamp(min=1)
        )


class EncoderNetwork(Network):
    """What `encoder` and `ejudge` share."""

    def __init__(self, task: Task, device: str | None = None, folder: Path | None = None) -> None:
        super().__init__(task, device)
        self.encoder = CaseEncoder(task, self.device, folder)
        with_elements = self.recipe.elements is not False
        self.element_selector = ElementSelector(self.encoder.width) if with_elements else None
        self.dropout = nn.Dropout(0.1)

    def save_assets(self, folder: Path) -> None:
        self.encoder.save(folder)

    def read(self, items: list[Item]) -> Reading:
        encoded = self.encoder([(item.case, item.defendant) for item in items])
        if self.element_selector:
            return self.element_selector(items, encoded)
        facts = torch.stack([clauses.pool() for clauses in encoded])
        return Reading(facts, facts[:, :0], [facts.new_zeros(0, NONE + 1)] * len(items))

    def gold(self, items: list[Item], reading: Reading) -> Tensor:
        """(rows of the reading, charges)"""
        targets = self.tensor(self.targets([item.charges for item in items]))
        return targets.repeat(len(reading.facts) // len(items), 1)

    def explain(self, item: Item, output: Arrays, choice: Choice) -> Verdict:
        evidence = element_evidence(clauses_of(item.case.facts), output["kinds"])
        return Verdict(self.decide(output, choice), evidence)


class EncoderClassifier(EncoderNetwork):
    def __init__(self, task: Task, device: str | None = None, folder: Path | None = None) -> None:
        super().__init__(task, device, folder)
        width = self.encoder.width * (2 if self.element_selector else 1)
        self.classifier = nn.Linear(width, len(task.charges))
        self.to(self.device)

    def loss(self, items: list[Item]) -> Tensor:
        reading = self.read(items)
        logits = self.classifier(self.dropout(reading.joined))
        criterion = F.binary_cross_entropy_with_logits if self.task.multi_label else F.cross_entropy
        return criterion(logits, self.gold(items, reading)) + reading.loss

    def forward(self, items: list[Item]) -> list[dict[str, Tensor]]:
        reading = self.read(items)
        logits = self.classifier(reading.joined)
        scores = logits.sigmoid() if self.task.multi_label else logits.softmax(-1)
        rows = zip(scores, reading.kinds, strict=True)
        return [{"charges": charges, "kinds": kinds} for charges, kinds in rows]

    def charge_logits(self, output: Arrays, choice: Choice) -> np.ndarray:
        if self.task.multi_label:
            return super().charge_logits(output, choice)
        return np.log(output["charges"].astype(float).clip(*PROBABILITIES))
