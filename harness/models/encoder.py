"""A pretrained encoder that reads a case for one defendant and sums its states by clause."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from harness.cases import Case
from harness.hardware import autocast, has_bfloat16
from harness.models.base import Task
from harness.models.passages import clauses_of
from harness.models.pretrained import load_pretrained, window_size
from harness.models.state_cache import StateCache
from harness.models.windows import NO_CLAUSE, Window, WindowMaker

ASSETS = "encoder"
# Their layers know position only through the states, so the stack can be run in two parts.
SPLITTABLE = {"bert", "roberta", "xlm-roberta"}


@dataclass(frozen=True)
class Clauses:
    sums: Tensor  # (clauses, hidden)
    tokens: Tensor  # (clauses,)

    def means(self) -> Tensor:
        return self.sums / self.tokens.clamp(min=1)[:, None]

    def pool(self, weights: Tensor | None = None) -> Tensor:
        """The mean state of the tokens, each weighted as its clause is."""
        weights = torch.ones_like(self.tokens) if weights is None else weights
        return weights @ self.sums / (weights @ self.tokens).clamp(min=1e-6)


class CaseEncoder(nn.Module):
    def __init__(self, task: Task, device: torch.device, folder: Path | None) -> None:
        super().__init__()
        recipe = task.recipe
        assert recipe.encoder
        source = str(folder / ASSETS) if folder else recipe.encoder
        self.tokenizer, self.model = load_pretrained(source, task.revisions.get(source), device)
        self.device = device
        self.width: int = self.model.config.hidden_size
        self._windows = WindowMaker(self.tokenizer, window_size(self.tokenizer, self.model))
        self._token_drop = recipe.token_drop or 0.0
        self._frozen = self._freeze(recipe.frozen_share or 0.0)
        self._split = bool(self._frozen) and self.model.config.model_type in SPLITTABLE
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
        dropping = self.training and self._split and not whole
        kept = [self._keep(window, self._token_drop * dropping) for window in windows]
        with autocast(self.device):
            states = self._run_split(windows, kept) if self._split else self._run_whole(windows)
        rows = iter(zip(states.float(), windows, kept, strict=True))
        found = []
        for (case, _), group in zip(readings, grouped, strict=True):
            numbers = np.arange(len(clauses_of(case.facts)))[:, None]
            sums, tokens = [], []
            for state, window, keep in (next(rows) for _ in group):
                members = torch.as_tensor(numbers == window.clauses[keep]).to(state)
                sums.append(members @ state[: len(keep)])
                tokens.append(members.sum(1))
            found.append(Clauses(torch.stack(sums).sum(0), torch.stack(tokens).sum(0)))
        return found

    def _freeze(self, share: float) -> int:
        stacks = [module for module in self.model.modules() if isinstance(module, nn.ModuleList)]
        layers = max(stacks, key=len, default=nn.ModuleList())
        count = min(round(share * len(layers)), max(0, len(layers) - 1))
        if count:
            embeddings = getattr(self.model, "embeddings", self.model.get_input_embeddings())
            for module in (embeddings, *layers[:count]):
                module.requires_grad_(False)
        return count

    def _keep(self, window: Window, drop: float) -> np.ndarray:
        optional = np.flatnonzero(~window.essential & (window.clauses != NO_CLAUSE))
        dropped = optional[torch.randperm(len(optional))[: int(drop * len(optional))].numpy()]
        return np.setdiff1d(np.arange(len(window.ids)), dropped)

    def _inputs(self, windows: Sequence[Window]) -> dict[str, Tensor]:
        def padded(rows: list[Any], value: int = 0) -> Tensor:
            return pad_sequence([torch.as_tensor(row) for row in rows], True, value).to(self.device)

        inputs = {
            "input_ids": padded([w.ids for w in windows], self.tokenizer.pad_token_id or 0),
            "attention_mask": padded([np.ones_like(w.ids) for w in windows]),
        }
        if getattr(self.model.config, "type_vocab_size", 0) > 1:
            inputs["token_type_ids"] = padded([w.types for w in windows])
        return inputs

    def _run_whole(self, windows: Sequence[Window]) -> Tensor:
        return self.model(**self._inputs(windows)).last_hidden_state

    def _run_split(self, windows: Sequence[Window], kept: Sequence[np.ndarray]) -> Tensor:
        lower = [state[keep] for state, keep in zip(self._lower(windows), kept, strict=True)]
        states = pad_sequence(lower, batch_first=True).to(self.device).float()
        return _through(self.model.encoder.layer[self._frozen :], states, list(map(len, kept)))

    @torch.no_grad()
    def _lower(self, windows: Sequence[Window]) -> list[Tensor]:
        """The frozen layers' states, computed once for as many windows as the cache holds."""
        keys = [window.ids.tobytes() for window in windows]
        new = {key: w for key, w in zip(keys, windows, strict=True) if key not in self._cache}
        computed = {}
        if new:
            inputs = self._inputs(list(new.values()))
            lengths = inputs.pop("attention_mask").sum(1).tolist()
            states = self.model.embeddings.eval()(**inputs)
            states = _through(self.model.encoder.layer[: self._frozen].eval(), states, lengths)
            for key, state, length in zip(new, states, lengths, strict=True):
                computed[key] = state[:length].to("cpu", self._dtype).contiguous()
                self._cache.offer(key, computed[key])
        return [computed[key] if key in computed else self._cache[key] for key in keys]


def _through(layers: nn.ModuleList, states: Tensor, lengths: list[int]) -> Tensor:
    padding = torch.arange(states.shape[1]) >= torch.tensor(lengths)[:, None]
    mask = (padding * -1e4).to(
        states.device, torch.bfloat16 if has_bfloat16(states.device) else None
    )
    for layer in layers:
        states = layer(states, mask[:, None, None])  # (windows, tokens, hidden)
    return states
