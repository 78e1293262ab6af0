"""`sentence-mtl` (Paul et al., COLING 2020, section 3)."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from torch import Tensor, nn

from harness.cases import Dataset
from harness.errors import InputError
from harness.models.base import Item, Task, holding
from harness.models.layers.attention import BiGru, SetTransformer, States
from harness.models.layers.embeddings import Embedding, HashedEmbedding
from harness.models.layers.hierarchy import DocumentNetwork
from harness.models.layers.matchers import AttentiveMatcher
from harness.models.layers.on_vectors import VectorsRecipe
from harness.models.layers.sentences import SentenceReader
from harness.models.recipe import Need, Values

Ablation = Literal[
    "document-only",
    "no-pretrained-vectors",
    "no-class-weights",
    "no-sentence-weighting",
    "gru-matcher",
]
FIRST_SENTENCE_WEIGHT = 1.0
"""Eq. 1 starts by favouring sentences that indicate a charge. From 0, it stays near uniform."""


class SentenceMtlRecipe(VectorsRecipe):
    sentence_encoder: bool = False
    """read sentences with the encoder in place of the word-level GRU"""
    ablation: Ablation | None = None
    """leave out or swap one part"""

    @classmethod
    def defaults(cls, dataset: Dataset, asked: Values, device: str | None) -> Values:
        if asked.get("sentence_encoder") and asked.get("ablation") == "no-pretrained-vectors":
            raise InputError(
                "--sentence-encoder uses no word vectors, so there are none to leave out."
            )
        return super().defaults(dataset, asked, device)

    @property
    def needs(self) -> set[Need]:
        is_multi_task = self.ablation != "document-only"
        return {"definitions", "sentence labels"} if is_multi_task else {"definitions"}

    @property
    def own_variant(self) -> list[str]:
        reader = ["sentence-encoder"] if self.sentence_encoder else []
        return [*reader, self.ablation] if self.ablation else reader


class SentenceMtl(DocumentNetwork):
    """The sentence-level multi-task model (Paul et al., 2020)."""

    recipe: SentenceMtlRecipe

    def __init__(self, task: Task, device: str | None = None, folder: Path | None = None) -> None:
        super().__init__(task, device)
        self.sentence_weight = None
        if self.recipe.ablation != "no-sentence-weighting":
            self.sentence_weight = nn.Linear(len(task.charges), 1)
            nn.init.constant_(self.sentence_weight.weight, FIRST_SENTENCE_WEIGHT)

    @property
    def by_word(self) -> bool:
        return not self.recipe.sentence_encoder

    def new_embedding(self, by_word: bool) -> Embedding:
        if self.recipe.ablation == "no-pretrained-vectors":
            return HashedEmbedding()
        return super().new_embedding(by_word)

    def new_matcher(self, embedding: Embedding) -> nn.Module:
        relate = BiGru() if self.recipe.ablation == "gru-matcher" else SetTransformer()
        reader = SentenceReader(embedding, self.by_word)
        return AttentiveMatcher(reader, self.rule_sentences(), relate)

    def class_weights(self, labels: Sequence[Sequence[str]]) -> Tensor | None:
        return None if self.recipe.ablation == "no-class-weights" else super().class_weights(labels)

    def sentence_labels(self, item: Item) -> list[tuple[str, ...]]:
        return [] if self.recipe.ablation == "document-only" else super().sentence_labels(item)

    def documents(self, sentences: States, by_sentence: Tensor) -> Tensor:
        states = self.sentence_gru(sentences)
        if self.recipe.sentence_encoder:  # so that a GRU fitted on few cases cannot lose them
            states = States(states.values + sentences.values, states.lengths)
        documents = self.sentence_attention(states)
        if not self.sentence_weight:
            return documents
        scores = States.of(self.sentence_weight(by_sentence.sigmoid()), states.lengths)  # eq. 1
        return documents + states.weighted(scores.values[..., 0])

    def departures(self) -> list[str]:
        stated: dict[str, object] = {
            "A residual connection runs around the sentence-level GRU.": not self.by_word,
            "The documents are those of the training split. The paper's Train-Doc set is not "
            "public.": self.recipe.ablation == "document-only",
        }
        return [*super().departures(), *holding(stated)]


ARCHITECTURE = SentenceMtl
