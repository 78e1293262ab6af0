"""Pretrained models that only read: one masks entities, one turns words or sentences into vectors.

Each keeps what it has computed, since every epoch and fold asks for the same texts.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from harness.cases import Dataset, Span
from harness.hardware import autocast
from harness.models.layers.pretrained import load_pretrained, window_size

TOKENS_PER_BATCH = 2048
NO_TAGGER = "none"


def frozen_defaults(dataset: Dataset) -> dict[str, str]:
    english = dataset.language == "en"
    vectors = "all-mpnet-base-v2" if english else "paraphrase-multilingual-MiniLM-L12-v2"
    return {
        "encoder": f"sentence-transformers/{vectors}",
        "entity_model": "dslim/bert-base-NER" if english else NO_TAGGER,
    }


class _Reader:
    kind = "AutoModel"

    def __init__(self, name: str, revision: str | None, device: torch.device) -> None:
        with torch.random.fork_rng([]):  # being cached or not must not move a seeded training
            self.tokenizer, self.model = load_pretrained(name, revision, device, self.kind)
        self.name = name
        self.known: dict[str, Any] = {}
        self._device = device

    def _read(self, texts: Iterable[str]) -> Iterator[tuple[str, Tensor, np.ndarray]]:
        """Each new text with its tokens' outputs and offsets, over as many windows as it fills."""
        new = sorted({text for text in texts if text not in self.known})
        if not new:
            return
        encoded = self.tokenizer(
            new,
            truncation=True,
            max_length=window_size(self.tokenizer, self.model),
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
            split_special_tokens=True,
        )
        by_length: dict[int, list[int]] = {}  # with no padding, a batch cannot sway a result
        for row, ids in enumerate(encoded["input_ids"]):
            by_length.setdefault(len(ids), []).append(row)
        outputs: dict[int, Tensor] = {}
        for length, rows in by_length.items():
            for batch in torch.tensor(rows).split(max(1, TOKENS_PER_BATCH // length)):
                ids = torch.tensor(
                    [encoded["input_ids"][row] for row in batch], device=self._device
                )
                with (
                    torch.no_grad(),
                    autocast(self._device),
                ):
                    found = self._reduce(self.model(input_ids=ids)[0].float()).cpu()
                outputs.update(zip(batch.tolist(), found, strict=True))
        owners = np.array(encoded["overflow_to_sample_mapping"])
        for text, windows in zip(
            new, np.split(np.arange(len(owners)), np.flatnonzero(np.diff(owners)) + 1), strict=True
        ):
            offsets = np.concatenate([encoded["offset_mapping"][row] for row in windows])
            yield text, torch.cat([outputs[row] for row in windows]), offsets

    def _reduce(self, outputs: Tensor) -> Tensor:
        raise NotImplementedError


class Embedder(_Reader):
    def vectors(self, texts: list[str]) -> Tensor:
        """(texts, hidden): each text's mean state, with unit variance."""
        for text, sums, _ in self._read(texts):
            self.known[text] = F.normalize(sums.sum(0), dim=0) * sums.shape[1] ** 0.5
        return torch.stack([self.known[text] for text in texts])

    def _reduce(self, outputs: Tensor) -> Tensor:
        return outputs.sum(1, keepdim=True)


class EntityFinder(_Reader):
    kind = "AutoModelForTokenClassification"

    def entities(self, texts: list[str]) -> list[list[Span]]:
        for text, tags, offsets in self._read(texts):
            spans: list[Span] = []
            for tag, (start, end) in zip(tags.tolist(), offsets.tolist(), strict=True):
                kind = self.model.config.id2label[tag].split("-")[-1]
                gap = text[spans[-1].end : start] if spans else "none"
                inside_word = start > 0 and text[start - 1 : start + 1].isalnum()
                if start == end:
                    continue
                if (inside_word and not gap) or (not gap.strip(" .") and kind == spans[-1].label):
                    spans[-1] = Span(spans[-1].start, end, spans[-1].label)
                elif kind != "O" and not inside_word:
                    spans.append(Span(start, end, kind))
            self.known[text] = spans
        return [self.known[text] for text in texts]

    def _reduce(self, outputs: Tensor) -> Tensor:
        return outputs.argmax(-1)


embedder = cache(Embedder)


@cache
def entity_finder(name: str, revision: str | None, device: torch.device) -> EntityFinder | None:
    return None if name == NO_TAGGER else EntityFinder(name, revision, device)
