"""A pretrained encoder whose layers can be run in stretches, the frozen ones once per text."""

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
from harness.hardware import has_bfloat16
from harness.models.inputs.windows import NO_CLAUSE, Role, Window
from harness.models.inputs.words import merge, opens_a_word, word_starts
from harness.models.layers.pretrained import load_pretrained, window_size
from harness.models.layers.state_cache import StateCache

ASSETS = "encoder"
# Their layers know position only through the states, so the stack can be run in stretches.
SPLITTABLE = {"bert", "roberta", "xlm-roberta"}
# Round lengths run faster, and bring fewer shapes.
LENGTH_STEP = 8
MOST_PADDING = 120
"""In tokens. Beyond it, a second pass is the cheaper."""


@dataclass(frozen=True)
class Layers:
    """How an encoder's layers are used. Each share counts from the bottom."""

    kept_share: float = 1.0
    frozen_share: float = 0.0
    shared_share: float = 0.0
    token_drop: float = 0.0
    merge_words: bool = False


class EncoderStack(nn.Module):
    def __init__(
        self,
        name: str,
        revision: str | None,
        use: Layers,
        device: torch.device,
        folder: Path | None,
    ) -> None:
        super().__init__()
        source = str(folder / ASSETS) if folder else name
        self.tokenizer, self.model = load_pretrained(source, revision, device)
        self.device = device
        self.width: int = self.model.config.hidden_size
        self._use = use
        stacks = [module for module in self.model.modules() if isinstance(module, nn.ModuleList)]
        layers = max(stacks, key=len, default=nn.ModuleList())
        if use.kept_share < 1 and not folder:
            del layers[max(1, round(use.kept_share * len(layers))) :]
            self.model.config.num_hidden_layers = len(layers)
        self._frozen, self._shared = (
            min(round(share * len(layers)), max(0, len(layers) - 1))
            for share in (use.frozen_share, use.shared_share)
        )
        if self._frozen:
            embeddings = getattr(self.model, "embeddings", self.model.get_input_embeddings())
            for module in (embeddings, *layers[: self._frozen]):
                module.requires_grad_(False)
        self._splittable = self.model.config.model_type in SPLITTABLE
        self._window_size = window_size(self.tokenizer, self.model)
        self._dtype = torch.bfloat16 if has_bfloat16(device) else torch.float32
        self._cache = StateCache(self.width, self._dtype)
        if device.type == "cpu":  # drawing its random numbers costs as much as the attention
            for place, module in self.model.named_modules():
                if place.endswith("attention.self.dropout"):
                    module.p = 0.0

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder / ASSETS)
        self.tokenizer.save_pretrained(folder / ASSETS)

    def _entering(
        self, windows: Sequence[tuple[Case, Window]], whole: bool = False
    ) -> tuple[list[Tensor], list[np.ndarray]]:
        """The states that enter the first layer that learns, and the token where each starts."""
        lower = self._lower({window.ids.tobytes(): window for _, window in windows})
        drop = self._use.token_drop if self.training and not whole else 0.0
        states, kept = [], []
        for case, window in windows:
            own = lower[window.ids.tobytes()].to(self.device).float()
            opens = np.ones(len(window.ids), bool)
            if self._use.merge_words:
                opens = opens_a_word(window, word_starts(case))
                own = merge(own, opens)
            rows = kept_tokens(window.only(opens), drop)
            states.append(own[rows])
            kept.append(np.flatnonzero(opens)[rows])
        return states, kept

    def _lower(self, windows: dict[bytes, Window]) -> dict[bytes, Tensor]:
        found = {key: self._cache[key] for key in windows if key in self._cache}
        if new := {key: window for key, window in windows.items() if key not in found}:
            frozen = self.model.encoder.layer[: self._frozen].eval()
            self.model.embeddings.train(self.training and not frozen)
            embedded = self.model.embeddings(**self._inputs(list(new.values())))
            rows = [row[: len(w.ids)] for row, w in zip(embedded, new.values(), strict=True)]
            for key, states in zip(new, self._through(frozen, rows), strict=True):
                found[key] = states.to("cpu", self._dtype) if frozen else states
                if frozen:
                    self._cache.offer(key, found[key])
        return found

    def _through(self, layers: nn.ModuleList, rows: list[Tensor]) -> list[Tensor]:
        """Run each row of (tokens, hidden) states."""
        if not layers:
            return rows
        found: dict[int, Tensor] = {}
        for group in self._of_like_length([len(row) for row in rows]):
            lengths = [len(rows[number]) for number in group]
            states = pad_sequence([rows[number] for number in group], batch_first=True)
            states = F.pad(states, (0, 0, 0, -max(lengths) % LENGTH_STEP))
            padding = torch.arange(states.shape[1]) >= torch.tensor(lengths)[:, None]
            mask = torch.where(padding, -1e4, 0.0).to(self.device, self._dtype)[:, None, None]
            for layer in layers:
                states = layer(states, mask)
            for number, row, length in zip(group, states.unbind(), lengths, strict=True):
                found[number] = row[:length]
        return [found[number] for number in range(len(rows))]

    def _of_like_length(self, lengths: list[int]) -> list[list[int]]:
        """On a processor, padding costs as much as text."""
        groups: list[list[int]] = []
        padding = 0
        for number in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
            padding += lengths[groups[-1][0]] - lengths[number] if groups else 0
            if not groups or (padding > MOST_PADDING and self.device.type == "cpu"):
                groups.append([])
                padding = 0
            groups[-1].append(number)
        return groups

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
