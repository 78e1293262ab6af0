"""From a reading to each defendant's evidence, and to two views of their charges."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from harness.cases import Case
from harness.models.architectures.joint.readers import Reading
from harness.models.inputs.passages import NONE, Bounds, names_in, subjects_of
from harness.models.layers.attention import States, both_ways

WIDTH = 256
RELATIONS = 16
LEAST_WEIGHT = 1e-3
# Where charges do not exclude each other, one passage suffices, so pooling is nearly a maximum.
SEVERAL_CHARGES_TEMPERATURE = 0.3


@dataclass(frozen=True)
class Logits:
    kinds: Tensor  # (defendants, passages, kinds + 1), padded
    by_passage: States  # (cases, passages, charges)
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

    def forward(self, readings: list[Reading], related: Tensor) -> Logits:
        """`related` is (defendants, passages), padded, for all the cases' defendants in turn."""
        lengths = [len(reading.passages) for reading in readings]
        cases = [row for row, reading in enumerate(readings) for _ in range(len(reading.names))]
        case_of = related.new_tensor(cases)
        names = torch.cat([reading.names for reading in readings])
        padded = States.of(torch.cat([reading.passages for reading in readings]), lengths)
        passages = padded.values  # (cases, passages, hidden)
        pairs = F.gelu(
            self.passage_projection(self.dropout(passages))[case_of]
            + self.name_projection(self.dropout(names))[:, None]
            + self.relation(related)
        )
        own_pairs = States(pairs, [lengths[row] for row in cases])
        in_context = both_ways(self.gru, own_pairs.rows(), own_pairs.lengths).values
        kinds = self.kind(torch.cat([pairs, in_context], dim=-1))

        is_real = own_pairs.is_real()
        sizes = pad_sequence([reading.sizes for reading in readings], batch_first=True)
        evidence = 1 - kinds.softmax(-1)[..., NONE].detach() + LEAST_WEIGHT
        weights = is_real * (evidence * sizes[case_of] + LEAST_WEIGHT)  # (defendants, passages)
        case, own = _mean(passages, sizes)[case_of], _mean(passages[case_of], weights)
        whole = self.whole(self.dropout(torch.cat([case, names, own], dim=-1)))
        by_passage = self.by_passage(self.dropout(passages))
        if self._multi_label:  # a passage counts in full for whomever it concerns most
            rows = case_of[:, None].expand_as(evidence)
            most = torch.zeros_like(sizes).scatter_reduce(0, rows, evidence, "amax")[case_of]
            concern = is_real * evidence / most
            pooled = _pool(by_passage[case_of], concern, SEVERAL_CHARGES_TEMPERATURE)
        else:
            pooled = _pool(by_passage[case_of], weights, 1.0) + self.by_name(self.dropout(names))
        return Logits(kinds, States(by_passage, lengths), pooled, whole)


def _mean(passages: Tensor, weights: Tensor) -> Tensor:
    return (F.normalize(weights, p=1)[:, None] @ passages)[:, 0]


def _pool(logits: Tensor, weights: Tensor, temperature: float) -> Tensor:
    """A soft maximum of (defendants, passages, charges) logits over the weighted passages."""
    return temperature * ((logits + weights.log()[..., None]) / temperature).logsumexp(1)
