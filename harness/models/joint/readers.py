"""Two ways to read a case once for all its defendants. Neither sees their names or their order."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from harness.cases import UNNAMED, Case, Example
from harness.datasets.text import CHINESE
from harness.errors import InputError
from harness.hardware import autocast
from harness.mentions import find_mentions
from harness.models.base import Item, Task
from harness.models.frozen import embedder, entity_finder
from harness.models.masking import masked_sentences
from harness.models.passages import Bounds, clauses_of, names_in, sentences_of
from harness.models.stack import EncoderStack, kept_tokens
from harness.models.windows import NO_CLAUSE, Role, Window, WindowMaker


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

    def __init__(self, task: Task, device: torch.device, folder: Path | None) -> None:
        super().__init__(task, device, folder)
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
        drop = self._token_drop if self.training else 0.0
        words, kept = [], []
        with autocast(self.device):
            lower = self._lower({seen[0].ids.tobytes(): seen[0] for own in views for seen in own})
            for case, own in zip(cases, views, strict=True):
                starts = _word_starts(case)
                for window, *_ in own:
                    first = _opens_a_word(window, starts)
                    rows = kept_tokens(window.only(first), drop)
                    words.append(_merge(lower[window.ids.tobytes()].float(), first)[rows])
                    kept.append(np.flatnonzero(first)[rows])
            layers = self.model.encoder.layer[self._frozen :]
            states = self._through(layers, self._padded(words), kept).float()
        windows = iter(zip(states, kept, strict=True))
        return [
            self._reading(case, own, [next(windows) for _ in own])
            for case, own in zip(cases, views, strict=True)
        ]

    def _reading(
        self, case: Case, views: list[tuple[Window, ...]], read: list[tuple[Tensor, np.ndarray]]
    ) -> Reading:
        states, clauses, naming = [], [], []
        for seen, (padded, tokens) in zip(views, read, strict=True):
            # [CLS] and [SEP] count to the first clause, so that no case is without a state.
            clauses.append(seen[0].clauses[tokens].clip(0))
            naming.append([window.roles[tokens] == Role.OWN_NAME for window in seen])
            states.append(padded[: len(tokens)])
        numbers, names = (
            torch.as_tensor(np.concatenate(parts, -1), device=self.device)
            for parts in (clauses, naming)
        )
        return Reading.of(torch.cat(states), numbers, len(self.passages(case)), names)


def _word_starts(case: Case) -> np.ndarray:
    """The text between names is cut on its own, so that no name can move a boundary."""
    edges = [0, *(at for span in find_mentions(case) for at in (span.start, span.end))]
    starts = list(edges)
    for start, end in zip(edges[::2], [*edges[1::2], len(case.facts)], strict=True):
        text = case.facts[start:end]
        if CHINESE.search(text):
            import rjieba

            starts += [start + at for word, at, _ in rjieba.tokenize(text) if word[0].isalnum()]
        else:
            starts += [start + word.start() for word in re.finditer(r"\w+", text)]
    return np.sort(starts)


def _opens_a_word(window: Window, word_starts: np.ndarray) -> np.ndarray:
    """For each token. Punctuation joins the word before it."""
    words = np.searchsorted(word_starts, window.starts, "right")
    moves = (np.diff(words, prepend=-1) != 0) | (np.diff(window.clauses, prepend=-1) != 0)
    return moves | (window.clauses == NO_CLAUSE) | (window.roles >= Role.OWN_NAME)


def _merge(states: Tensor, first: np.ndarray) -> Tensor:
    """Each word's mean direction, at the mean length that the next layer expects."""
    words = torch.as_tensor(first.cumsum() - 1, device=states.device)
    sums = states.new_zeros(first.sum(), states.shape[1]).index_add(0, words, states)
    lengths = sums.new_zeros(len(sums)).index_add(0, words, states.norm(dim=-1))
    return F.normalize(sums, dim=-1) * (lengths / torch.bincount(words))[:, None]


class SentenceReader(nn.Module):
    """Keeps a sentence encoder frozen, for datasets too small to fine-tune one."""

    def __init__(self, task: Task, device: torch.device) -> None:
        super().__init__()
        name, tagger = task.recipe.encoder, task.recipe.entity_model
        assert name and tagger
        self._embedder = embedder(name, task.revisions[name], device)
        self._finder = entity_finder(tagger, task.revisions.get(tagger), device)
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
