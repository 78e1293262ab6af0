"""A pretrained encoder that reads a case for one defendant and sums its states by clause.

Its layers run in three stretches. The frozen ones run once per case in a whole training, the
shared ones once per case in a step, and the top ones once per defendant.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from harness.cases import Case
from harness.hardware import autocast
from harness.models.base import holding
from harness.models.inputs.passages import clauses_of
from harness.models.inputs.windows import NO_CLAUSE, Role, Window, WindowMaker
from harness.models.layers.stack import EncoderStack, Layers

# The roles start small, and must grow to the size of the states within a few hundred steps.
ROLE_GAIN = 4.0
NO_PLACE = -1


@dataclass(frozen=True)
class Clauses:
    """Each reading's states, summed by clause and padded. The last sum is the defendant's name."""

    sums: Tensor  # (readings, clauses + 1, hidden)
    tokens: Tensor  # (readings, clauses + 1)
    counts: list[int]

    def means(self) -> Tensor:
        return (self.sums / self.tokens.clamp(min=1)[..., None])[:, :-1]

    def mean(self) -> Tensor:
        return self.sums[:, :-1].sum(1) / self.tokens[:, :-1].sum(1, keepdim=True).clamp(min=1)

    def seen(self) -> Tensor:
        return self.tokens[:, :-1] > 0

    def pool(self, weights: Tensor | None = None) -> Tensor:
        """Half the mean state of the weighted clauses' tokens, half that of the name."""
        tokens, named = self.tokens[:, :-1], self.tokens[:, -1:]
        weights = torch.ones_like(tokens) if weights is None else weights
        total = (weights * tokens).sum(1, keepdim=True).clamp(min=1e-6)
        text = (weights[:, None] @ self.sums[:, :-1])[:, 0] / total
        return torch.where(named > 0, (text + self.sums[:, -1] / named.clamp(min=1)) / 2, text)


class CaseEncoder(EncoderStack):
    def __init__(
        self,
        name: str,
        revision: str | None,
        use: Layers,
        device: torch.device,
        folder: Path | None,
    ) -> None:
        super().__init__(name, revision, use, device, folder)
        self._top = max(self._frozen, self._shared) if self._splittable else 0
        self._leads = not (self._top and self._shared)
        self._windows = WindowMaker(self.tokenizer, self._window_size, self._leads)
        width = self.width if self._top else self.model.get_input_embeddings().embedding_dim
        self.roles = nn.Parameter(torch.zeros(len(Role), width, device=device))

    def forward(self, readings: Sequence[tuple[Case, str]], whole: bool = False) -> Clauses:
        """Read each case for the defendant beside it. `whole` drops no token in training."""
        grouped = [(case, self._windows(case, defendant)) for case, defendant in readings]
        windows = [(case, window) for case, group in grouped for window in group]
        with autocast(self.device):
            read = self._split(windows, whole) if self._top else self._whole(windows)
        counts = [len(clauses_of(case.facts)) for case, _ in readings]
        shape = (len(readings), max(counts) + 1)
        rows = [row for row, (_, group) in enumerate(grouped) for _ in group]
        states, places = [], []
        for row, (_, window), (own, kept) in zip(rows, windows, read, strict=True):
            states.append(own)
            places.append(_places(window.only(kept), row * shape[1], shape[1]))
        joined = np.concatenate(places)  # (tokens, 2)
        is_summed = joined != NO_PLACE
        tokens, sum_of = is_summed.nonzero()[0], joined[is_summed]
        sources, targets = torch.as_tensor(np.stack([tokens, sum_of]), device=self.device)
        summands = torch.cat(states).float().index_select(0, sources)
        sums = summands.new_zeros(math.prod(shape), self.width).index_add(0, targets, summands)
        sizes = sums.new_tensor(np.bincount(sum_of, minlength=len(sums)))
        return Clauses(sums.unflatten(0, shape), sizes.view(shape), counts)

    def departures(self) -> list[str]:
        stated: dict[str, object] = {
            f"Only the lowest {self._use.kept_share:.0%} of the layers are "
            "used.": self._use.kept_share < 1,
            f"The embeddings and the lowest {self._frozen} layers are frozen.": self._frozen,
            f"The lowest {self._top} layers read a case once for all its defendants, and the "
            "defendant does not lead the input as in eq. 1.": not self._leads,
            "Above the frozen layers, each word is one state.": self._top and self._use.merge_words,
            f"Each training step hides {self._use.token_drop:.0%} of the text from the layers "
            "that learn. Prediction reads all.": self._top and self._use.token_drop,
        }
        return holding(stated)

    def _whole(self, pairs: list[tuple[Case, Window]]) -> list[tuple[Tensor, np.ndarray]]:
        windows = [window for _, window in pairs]
        inputs = self._inputs(windows)
        words = self.model.get_input_embeddings()(inputs.pop("input_ids"))
        roles = F.embedding(self._padded([window.roles for window in windows]), self.roles)
        mask = self._padded([np.ones_like(window.ids) for window in windows])
        states = self.model(inputs_embeds=words + roles, attention_mask=mask, **inputs)[0]
        lengths = [len(window.ids) for window in windows]
        return [(row[:n], np.arange(n)) for row, n in zip(states.unbind(), lengths, strict=True)]

    def _split(
        self, pairs: list[tuple[Case, Window]], whole: bool
    ) -> list[tuple[Tensor, np.ndarray]]:
        layers = self.model.encoder.layer
        distinct = {(case.facts, window.ids.tobytes()): (case, window) for case, window in pairs}
        entering, kept_by_text = self._entering(list(distinct.values()), whole)
        shared = self._through(layers[self._frozen : self._top], entering)
        by_text = dict(zip(distinct, zip(shared, kept_by_text, strict=True), strict=True))
        marked, kept = [], []
        for case, window in pairs:
            states, tokens = by_text[case.facts, window.ids.tobytes()]
            roles = torch.as_tensor(window.roles[tokens], device=self.device)
            marked.append(states + ROLE_GAIN * F.embedding(roles, self.roles))
            kept.append(tokens)
        return list(zip(self._through(layers[self._top :], marked), kept, strict=True))


def _places(window: Window, first: int, count: int) -> np.ndarray:
    """(tokens, 2): among a reading's sums, that of each token's clause and that of the name."""
    of_clause = np.where(window.clauses == NO_CLAUSE, NO_PLACE, first + window.clauses)
    of_name = np.where(window.roles == Role.OWN_NAME, first + count - 1, NO_PLACE)
    return np.column_stack([of_clause, of_name])
