"""A pretrained encoder that reads a case for one defendant and sums its states by clause.

Its layers run in three stretches. The frozen ones run once per case in a whole training, the
shared ones once per case in a step, and the top ones once per defendant.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from harness.cases import Case
from harness.hardware import autocast, has_bfloat16
from harness.models.base import Task
from harness.models.passages import clauses_of
from harness.models.pretrained import load_pretrained, window_size
from harness.models.state_cache import StateCache
from harness.models.windows import NO_CLAUSE, Role, Window, WindowMaker

ASSETS = "encoder"
# Their layers know position only through the states, so the stack can be run in stretches.
SPLITTABLE = {"bert", "roberta", "xlm-roberta"}
# The roles start small, and must grow to the size of the states within a few hundred steps.
ROLE_GAIN = 4.0
# Round lengths run faster, and bring fewer shapes.
LENGTH_STEP = 8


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


class CaseEncoder(nn.Module):
    def __init__(self, task: Task, device: torch.device, folder: Path | None) -> None:
        super().__init__()
        recipe = task.recipe
        assert recipe.encoder
        source = str(folder / ASSETS) if folder else recipe.encoder
        self.tokenizer, self.model = load_pretrained(source, task.revisions.get(source), device)
        self.device = device
        self.width: int = self.model.config.hidden_size
        stacks = [module for module in self.model.modules() if isinstance(module, nn.ModuleList)]
        layers = max(stacks, key=len, default=nn.ModuleList())
        self._frozen, shared = (
            min(round((share or 0) * len(layers)), max(0, len(layers) - 1))
            for share in (recipe.frozen_share, recipe.shared_share)
        )
        if self._frozen:
            embeddings = getattr(self.model, "embeddings", self.model.get_input_embeddings())
            for module in (embeddings, *layers[: self._frozen]):
                module.requires_grad_(False)
        self._top = max(self._frozen, shared) * (self.model.config.model_type in SPLITTABLE)
        size = window_size(self.tokenizer, self.model)
        self._windows = WindowMaker(self.tokenizer, size, not (self._top and shared))
        width = self.width if self._top else self.model.get_input_embeddings().embedding_dim
        self.roles = nn.Parameter(torch.zeros(len(Role), width, device=device))
        self._token_drop = recipe.token_drop or 0.0
        self._dtype = torch.bfloat16 if has_bfloat16(device) else torch.float32
        self._cache = StateCache(self.width, self._dtype)
        if device.type == "cpu":  # drawing its random numbers costs as much as the attention
            for name, module in self.model.named_modules():
                if name.endswith("attention.self.dropout"):
                    module.p = 0.0

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder / ASSETS)
        self.tokenizer.save_pretrained(folder / ASSETS)

    def forward(self, readings: Sequence[tuple[Case, str]], whole: bool = False) -> list[Clauses]:
        """Read each case for the defendant beside it. `whole` drops no token in training."""
        grouped = [self._windows(case, defendant) for case, defendant in readings]
        windows = [window for group in grouped for window in group]
        distinct = {window.ids.tobytes(): window for window in windows}
        drop = self._token_drop if self.training and self._top and not whole else 0.0
        kept_of = {key: _keep(window, drop) for key, window in distinct.items()}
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

    def _lower(self, windows: dict[bytes, Window]) -> dict[bytes, Tensor]:
        """The states under the first layer that learns."""
        found = {key: self._cache[key] for key in windows if key in self._cache}
        if new := {key: window for key, window in windows.items() if key not in found}:
            frozen = self.model.encoder.layer[: self._frozen].eval()
            self.model.embeddings.train(self.training and not frozen)
            states = self.model.embeddings(**self._inputs(list(new.values())))
            states = self._through(frozen, states, [window.ids for window in new.values()])
            for (key, window), state in zip(new.items(), states, strict=True):
                found[key] = state[: len(window.ids)]
                if frozen:
                    found[key] = found[key].to("cpu", self._dtype)
                    self._cache.offer(key, found[key])
        return found

    def _through(self, layers: nn.ModuleList, states: Tensor, rows: Sequence[np.ndarray]) -> Tensor:
        """Run (windows, tokens, hidden) states, each window as long as its row."""
        lengths = torch.tensor([len(row) for row in rows])
        padding = torch.arange(states.shape[1]) >= lengths[:, None]
        mask = (padding * -1e4).to(self.device, self._dtype)[:, None, None]
        extra = -states.shape[1] % LENGTH_STEP
        states, mask = F.pad(states, (0, 0, 0, extra)), F.pad(mask, (0, extra), value=-1e4)
        for layer in layers:
            states = layer(states, mask)
        return states[:, : padding.shape[1]]

    def _inputs(self, windows: Sequence[Window]) -> dict[str, Tensor]:
        ids = [window.ids for window in windows]
        inputs = {"input_ids": self._padded(ids, self.tokenizer.pad_token_id or 0)}
        if getattr(self.model.config, "type_vocab_size", 0) > 1:
            inputs["token_type_ids"] = self._padded([window.types for window in windows])
        return inputs

    def _padded(self, rows: Sequence[Any], value: int = 0) -> Tensor:
        return pad_sequence([torch.as_tensor(row) for row in rows], True, value).to(self.device)


def _keep(window: Window, drop: float) -> np.ndarray:
    """The positions left after dropping a share of the facts' tokens, but never a name."""
    optional = np.flatnonzero((window.roles < Role.OWN_NAME) & (window.clauses != NO_CLAUSE))
    dropped = optional[torch.randperm(len(optional))[: int(drop * len(optional))].numpy()]
    return np.setdiff1d(np.arange(len(window.ids)), dropped)
