"""A pretrained encoder whose layers can be run in stretches, the frozen ones once per text."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from harness.hardware import has_bfloat16
from harness.models.base import Task
from harness.models.pretrained import load_pretrained, window_size
from harness.models.state_cache import StateCache
from harness.models.windows import NO_CLAUSE, Role, Window

ASSETS = "encoder"
# Their layers know position only through the states, so the stack can be run in stretches.
SPLITTABLE = {"bert", "roberta", "xlm-roberta"}
# Round lengths run faster, and bring fewer shapes.
LENGTH_STEP = 8


class EncoderStack(nn.Module):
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
        if recipe.kept_share and not folder:
            del layers[max(1, round(recipe.kept_share * len(layers))) :]
            self.model.config.num_hidden_layers = len(layers)
        self._frozen, self._shared = (
            min(round((share or 0) * len(layers)), max(0, len(layers) - 1))
            for share in (recipe.frozen_share, recipe.shared_share)
        )
        if self._frozen:
            embeddings = getattr(self.model, "embeddings", self.model.get_input_embeddings())
            for module in (embeddings, *layers[: self._frozen]):
                module.requires_grad_(False)
        self._splittable = self.model.config.model_type in SPLITTABLE
        self._window_size = window_size(self.tokenizer, self.model)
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
        mask = torch.where(padding, -1e4, 0.0).to(self.device, self._dtype)[:, None, None]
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


def kept_tokens(window: Window, drop: float) -> np.ndarray:
    """The positions left after dropping a share of the facts' tokens, but never a name."""
    optional = np.flatnonzero((window.roles < Role.OWN_NAME) & (window.clauses != NO_CLAUSE))
    dropped = optional[torch.randperm(len(optional))[: int(drop * len(optional))].numpy()]
    return np.setdiff1d(np.arange(len(window.ids)), dropped)
