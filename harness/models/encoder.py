"""A pretrained encoder that reads a case for one defendant and sums its states by clause.

Its layers run in three stretches. The frozen ones run once per case in a whole training, the
shared ones once per case in a step, and the top ones once per defendant.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from harness.cases import Case
from harness.hardware import autocast
from harness.models.base import Task
from harness.models.passages import clauses_of
from harness.models.stack import EncoderStack, kept_tokens
from harness.models.windows import Role, Window, WindowMaker

# The roles start small, and must grow to the size of the states within a few hundred steps.
ROLE_GAIN = 4.0


@dataclass(frozen=True)
class Clauses:
    sums: Tensor  # (clauses + 1, hidden); the last row is for the defendant's name
    tokens: Tensor  # (clauses + 1,)

    def means(self) -> Tensor:
        return (self.sums / self.tokens.clamp(min=1)[:, None])[:-1]

    def seen(self) -> Tensor:
        return self.tokens[:-1] > 0

    def pool(self, weights: Tensor | None = None) -> Tensor:
        """Half the mean state of the weighted clauses' tokens, half that of the name."""
        weights = torch.ones_like(self.tokens[:-1]) if weights is None else weights
        text = weights @ self.sums[:-1] / (weights @ self.tokens[:-1]).clamp(min=1e-6)
        return (text + self.sums[-1] / self.tokens[-1]) / 2 if self.tokens[-1] else text


class CaseEncoder(EncoderStack):
    def __init__(self, task: Task, device: torch.device, folder: Path | None) -> None:
        super().__init__(task, device, folder)
        self._top = max(self._frozen, self._shared) if self._splittable else 0
        leads = not (self._top and self._shared)
        self._windows = WindowMaker(self.tokenizer, self._window_size, leads)
        width = self.width if self._top else self.model.get_input_embeddings().embedding_dim
        self.roles = nn.Parameter(torch.zeros(len(Role), width, device=device))

    def forward(self, readings: Sequence[tuple[Case, str]], whole: bool = False) -> list[Clauses]:
        """Read each case for the defendant beside it. `whole` drops no token in training."""
        grouped = [self._windows(case, defendant) for case, defendant in readings]
        windows = [window for group in grouped for window in group]
        distinct = {window.ids.tobytes(): window for window in windows}
        drop = self._token_drop if self.training and self._top and not whole else 0.0
        kept_of = {key: kept_tokens(window, drop) for key, window in distinct.items()}
        with autocast(self.device):
            states = self._split(windows, distinct, kept_of) if self._top else self._whole(windows)
        rows = iter(states.float())
        found = []
        for (case, _), group in zip(readings, grouped, strict=True):
            numbers = np.arange(len(clauses_of(case.facts)))[:, None]
            sums, tokens = [], []
            for window in group:
                kept = kept_of[window.ids.tobytes()]
                inside = [numbers == window.clauses[kept], window.roles[kept] == Role.OWN_NAME]
                members = torch.as_tensor(np.vstack(inside), device=self.device).float()
                sums.append(members @ next(rows)[: len(kept)])
                tokens.append(members.sum(1))
            found.append(Clauses(torch.stack(sums).sum(0), torch.stack(tokens).sum(0)))
        return found

    def _whole(self, windows: Sequence[Window]) -> Tensor:
        inputs = self._inputs(windows)
        words = self.model.get_input_embeddings()(inputs.pop("input_ids"))
        roles = F.embedding(self._padded([window.roles for window in windows]), self.roles)
        mask = self._padded([np.ones_like(window.ids) for window in windows])
        return self.model(inputs_embeds=words + roles, attention_mask=mask, **inputs)[0]

    def _split(
        self, windows: list[Window], distinct: dict[bytes, Window], kept: dict[bytes, np.ndarray]
    ) -> Tensor:
        layers, keys = self.model.encoder.layer, [window.ids.tobytes() for window in windows]
        lower = self._lower(distinct)
        states = self._padded([lower[key][kept[key]] for key in distinct]).float()
        states = self._through(layers[self._frozen : self._top], states, list(kept.values()))
        rows = {key: row for row, key in enumerate(distinct)}
        roles = self._padded([w.roles[kept[key]] for w, key in zip(windows, keys, strict=True)])
        states = states[[rows[key] for key in keys]] + ROLE_GAIN * F.embedding(roles, self.roles)
        return self._through(layers[self._top :], states, [kept[key] for key in keys])
