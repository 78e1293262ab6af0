"""Two ways to read a case once for all its defendants. Neither sees their names or their order."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from harness.cases import UNNAMED, Case, Example
from harness.errors import InputError
from harness.hardware import autocast
from harness.models.architectures.joint.recipe import JointRecipe
from harness.models.base import Item
from harness.models.inputs.masking import masked_sentences
from harness.models.inputs.passages import Bounds, clauses_of, names_in, sentences_of
from harness.models.inputs.windows import Role, Window, WindowMaker
from harness.models.layers.frozen import NO_TAGGER, embedder, entity_finder
from harness.models.layers.stack import EncoderStack, Layers


@dataclass(frozen=True)
class Reading:
    passages: Tensor  # (passages, hidden)
    sizes: Tensor  # (passages,): how many states each one averages
    names: Tensor  # (defendants, hidden)

    @classmethod
    def of(cls, states: Tensor, passages: Tensor, count: int, naming: Tensor) -> "Reading":
        """Pool states by their passage's number, and by (defendants, states) `naming`."""
        sizes = torch.bincount(passages, minlength=count).float()
        sums = states.new_zeros(count, states.shape[1]).index_add(0, passages, states)
        # Whom the facts never name gets the mean of the case.
        weights = naming + 0.01 / len(states)
        names = weights @ states / weights.sum(1, keepdim=True)
        return cls(sums / sizes.clamp(min=1)[:, None], sizes, names)


class WordReader(EncoderStack):
    """Fine-tunes an encoder. Above its frozen layers, each word is one state: half the work."""

    def __init__(
        self, recipe: JointRecipe, revision: str | None, device: torch.device, folder: Path | None
    ) -> None:
        layers = Layers(
            kept_share=recipe.kept_share or 1,
            frozen_share=recipe.frozen_share or 0,
            token_drop=recipe.token_drop or 0,
            merge_words=True,
        )
        super().__init__(recipe.encoder, revision, layers, device, folder)
        if not self._splittable:
            raise InputError(
                "joint fine-tunes only BERT, RoBERTa and XLM-RoBERTa encoders. Choose another "
                "--encoder, or add --no-fine-tune to keep this one frozen."
            )
        self._windows = WindowMaker(self.tokenizer, self._window_size, lead_with_defendant=False)

    def passages(self, case: Case) -> Bounds:
        return clauses_of(case.facts)

    def read_ahead(self, cases: Sequence[Case]) -> None:
        """Its frozen layers are cached as they are met."""

    def forward(self, cases: Sequence[Case]) -> list[Reading]:
        # For each case, for each window: that window as each defendant sees it.
        views = [
            list(zip(*(self._windows(c, d) for d in c.defendants), strict=True)) for c in cases
        ]
        windows = [(case, seen[0]) for case, own in zip(cases, views, strict=True) for seen in own]
        with autocast(self.device):
            words, kept = self._entering(windows)
            states = self._through(self.model.encoder.layer[self._frozen :], words)
        read = iter(zip(states, kept, strict=True))
        return [
            self._reading(case, own, [next(read) for _ in own])
            for case, own in zip(cases, views, strict=True)
        ]

    def _reading(
        self, case: Case, views: list[tuple[Window, ...]], read: list[tuple[Tensor, np.ndarray]]
    ) -> Reading:
        states, clauses, naming = [], [], []
        for seen, (own, tokens) in zip(views, read, strict=True):
            # [CLS] and [SEP] count to the first clause, so that no case is without a state.
            clauses.append(seen[0].clauses[tokens].clip(0))
            naming.append([window.roles[tokens] == Role.OWN_NAME for window in seen])
            states.append(own.float())
        numbers, names = (
            torch.as_tensor(np.concatenate(parts, -1), device=self.device)
            for parts in (clauses, naming)
        )
        return Reading.of(torch.cat(states), numbers, len(self.passages(case)), names)


class FrozenReader(nn.Module):
    """Keeps a sentence encoder frozen, for datasets too small to fine-tune one."""

    def __init__(
        self, recipe: JointRecipe, revisions: dict[str, str], device: torch.device
    ) -> None:
        super().__init__()
        tagger = recipe.entity_model or NO_TAGGER
        self._embedder = embedder(recipe.encoder, revisions.get(recipe.encoder), device)
        self._finder = entity_finder(tagger, revisions.get(tagger), device)
        self.device = device
        self.width: int = self._embedder.model.config.hidden_size

    def save(self, folder: Path) -> None:
        """Frozen models load from the hub, at their pinned revision."""

    def passages(self, case: Case) -> Bounds:
        return sentences_of(case)

    def read_ahead(self, cases: Sequence[Case]) -> None:
        self._embedder.vectors([text for texts in self._masked(cases) for text in texts])

    def forward(self, cases: Sequence[Case]) -> list[Reading]:
        self.read_ahead(cases)
        readings = []
        for case, texts in zip(cases, self._masked(cases), strict=True):
            named = names_in(case, self.passages(case))
            naming = [[name in names for names in named] for name in case.defendants]
            states = self._embedder.vectors(texts).to(self.device)
            numbers = torch.arange(len(texts), device=self.device)
            readings.append(Reading.of(states, numbers, len(texts), states.new_tensor(naming)))
        return readings

    def _masked(self, cases: Sequence[Case]) -> list[list[str]]:
        return masked_sentences([Item(Example(case), UNNAMED) for case in cases], self._finder)
