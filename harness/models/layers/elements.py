"""The Element Selector (Wei et al., eq. 2 and 3)."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from harness.models.base import Item
from harness.models.inputs.passages import NONE, clauses_of, kind_shares
from harness.models.layers.case_encoder import Clauses
from harness.models.network import surprise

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
    extracted: Tensor  # (defendants, clauses, kinds + 1) probabilities, padded
    given: Tensor
    """The annotated elements where there are any, and otherwise the extracted."""
    losses: Tensor  # (defendants,)
    counts: list[int]

    def unpadded(self, kinds: Tensor) -> list[Tensor]:
        """Each defendant's own (clauses, kinds + 1), on the CPU."""
        return [own[:count] for own, count in zip(kinds.cpu(), self.counts, strict=True)]


class ElementSelector(nn.Module):
    """Labels each clause with the crime element that it states."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.classifier = nn.Linear(width, NONE + 1)

    def forward(self, items: list[Item], clauses: Clauses) -> Selection:
        logits = self.classifier(clauses.means())
        shares = [torch.as_tensor(kind_shares(clauses_of(i.case.facts), i)) for i in items]
        annotated = pad_sequence(shares, batch_first=True).float().to(logits.device)
        case_has_any = torch.tensor([bool(i.example.elements) for i in items], device=logits.device)
        has_own = torch.tensor(
            [bool(i.example.elements.get(i.defendant)) for i in items], device=logits.device
        )
        extracted = logits.softmax(-1).detach()
        taught = clauses.seen() & case_has_any[:, None]
        losses = (surprise(logits, annotated) * taught).sum(1) / taught.sum(1).clamp(min=1)
        given = torch.where(has_own[:, None, None], annotated, extracted)
        return Selection(extracted, given, losses, clauses.counts)

    def pooled(self, selection: Selection, clauses: Clauses) -> Tensor:
        """(defendants, views, 2 × hidden): the facts beside the elements, from the same states.

        Training has two views, of the extracted and of the annotated elements.
        """
        views = [selection.extracted, selection.given] if self.training else [selection.given]
        facts = clauses.pool()
        pairs = [torch.cat([facts, clauses.pool(1 - view[..., NONE] + 1e-4)], 1) for view in views]
        return torch.stack(pairs, dim=1)
