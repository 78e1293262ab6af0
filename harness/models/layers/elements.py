"""The Element Selector (Wei et al., eq. 2 and 3)."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from harness.models.base import Item
from harness.models.inputs.passages import NONE, clauses_of, kind_shares
from harness.models.layers.case_encoder import Clauses

POOLED = (
    "One encoder pass serves all modules: the elements' vector pools that pass's states, "
    "weighting each clause by its probability of being an element."
)
BOTH_SOURCES = (
    "Training uses both the extracted and the annotated elements, so the oracle setting needs no "
    "weights of its own."
)


@dataclass(frozen=True)
class Selection:
    """For each defendant, (clauses, kinds + 1) probabilities."""

    extracted: list[Tensor]
    given: list[Tensor]
    """The annotated elements where there are any, and otherwise the extracted."""
    losses: Tensor  # (defendants,)


class ElementSelector(nn.Module):
    """Labels each clause with the crime element that it states."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.classifier = nn.Linear(width, NONE + 1)

    def forward(self, items: list[Item], encoded: list[Clauses]) -> Selection:
        extracted, given, losses = [], [], []
        for item, clauses in zip(items, encoded, strict=True):
            logits = self.classifier(clauses.means())
            annotated = logits.new_tensor(kind_shares(clauses_of(item.case.facts), item))
            extracted.append(logits.softmax(-1).detach())
            given.append(annotated if item.example.elements.get(item.defendant) else extracted[-1])
            taught = clauses.seen() & bool(item.example.elements)
            surprise = F.cross_entropy(logits, annotated, reduction="none")
            losses.append((surprise * taught).sum() / taught.sum().clamp(min=1))
        return Selection(extracted, given, torch.stack(losses))

    def pooled(self, selection: Selection, encoded: list[Clauses]) -> Tensor:
        """(defendants, views, 2 × hidden): the facts beside the elements, from the same states.

        Training has two views, of the extracted and of the annotated elements.
        """
        views = [selection.extracted, selection.given] if self.training else [selection.given]
        rows = [
            torch.cat([clauses.pool(), clauses.pool(1 - view[row][:, NONE] + 1e-4)])
            for row, clauses in enumerate(encoded)
            for view in views
        ]
        return torch.stack(rows).unflatten(0, (len(encoded), len(views)))
