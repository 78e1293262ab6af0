"""From a reading to each defendant's evidence, and to two views of their charges."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from harness.cases import Case
from harness.models.architectures.joint.readers import Reading
from harness.models.inputs.passages import NONE, Bounds, names_in, subjects_of

WIDTH = 256
RELATIONS = 16
LEAST_WEIGHT = 1e-3
# Where charges do not exclude each other, one passage suffices, so pooling is nearly a maximum.
SEVERAL_CHARGES_TEMPERATURE = 0.3


@dataclass(frozen=True)
class Logits:
    kinds: Tensor  # (defendants, passages, kinds + 1)
    by_passage: Tensor  # (passages, charges)
    passages: Tensor  # (defendants, charges): by_passage, pooled over each one's evidence
    whole: Tensor  # (defendants, charges): from the case, the name and the evidence together


def relations(case: Case, passages: Bounds) -> list[list[int]]:
    """(defendants, passages): four bits that say what each passage is to each defendant."""
    named = names_in(case, passages)
    pairs = list(zip(named, subjects_of(named), strict=True))
    return [[_relation(name, *pair) for pair in pairs] for name in case.defendants]


def _relation(name: str, named: set[str], subjects: set[str]) -> int:
    bits = {1: name in subjects, 2: name in named, 4: bool(named - {name}), 8: len(subjects) > 1}
    return sum(bit for bit, holds in bits.items() if holds)


class Heads(nn.Module):
    def __init__(self, hidden: int, charges: int, multi_label: bool) -> None:
        super().__init__()
        self._multi_label = multi_label
        self.dropout = nn.Dropout(0.1)
        self.passage_projection = nn.Linear(hidden, WIDTH)
        self.name_projection = nn.Linear(hidden, WIDTH)
        self.relation = nn.Embedding(RELATIONS, WIDTH)
        self.gru = nn.GRU(WIDTH, WIDTH // 2, batch_first=True, bidirectional=True)
        self.kind = nn.Linear(2 * WIDTH, NONE + 1)
        self.by_passage = nn.Linear(hidden, charges)
        self.by_name = nn.Linear(hidden, charges)
        self.whole = nn.Linear(3 * hidden, charges)
        nn.init.normal_(self.relation.weight, std=0.3)
        nn.init.zeros_(self.by_passage.weight)

    def forward(self, reading: Reading, related: Tensor) -> Logits:
        passages, names = reading.passages, reading.names
        pairs = F.gelu(
            self.passage_projection(self.dropout(passages))
            + self.name_projection(self.dropout(names))[:, None]
            + self.relation(related)
        )
        kinds = self.kind(torch.cat([pairs, self.gru(pairs)[0]], dim=-1))
        evidence = 1 - kinds.softmax(-1)[..., NONE].detach() + LEAST_WEIGHT
        weights = evidence * reading.sizes + LEAST_WEIGHT  # (defendants, passages)
        own = weights @ passages / weights.sum(1, keepdim=True)
        case = (reading.sizes @ passages / reading.sizes.sum()).expand_as(own)
        whole = self.whole(self.dropout(torch.cat([case, names, own], dim=-1)))
        by_passage = self.by_passage(self.dropout(passages))
        if self._multi_label:  # a passage counts in full for whomever it concerns most
            pooled = _pool(by_passage, evidence / evidence.amax(0), SEVERAL_CHARGES_TEMPERATURE)
        else:
            pooled = _pool(by_passage, weights, 1.0) + self.by_name(self.dropout(names))
        return Logits(kinds, by_passage, pooled, whole)


def _pool(logits: Tensor, weights: Tensor, temperature: float) -> Tensor:
    """A soft maximum of (passages, charges) logits under (defendants, passages) weights."""
    top = logits.detach().amax(0)
    odds = weights ** (1 / temperature) @ ((logits - top) / temperature).exp()
    return top + temperature * odds.log()
