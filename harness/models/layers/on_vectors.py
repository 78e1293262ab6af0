"""What the models on a frozen encoder's word or sentence vectors share."""

from collections.abc import Sequence
from pathlib import Path

from torch import Tensor

from harness.cases import Dataset
from harness.models.base import Task
from harness.models.layers.embeddings import Embedding, PretrainedEmbedding, TunedEmbedding
from harness.models.layers.frozen import NO_TAGGER, embedder, entity_finder, frozen_defaults
from harness.models.network import Network
from harness.models.recipe import Need, NetworkRecipe, Values


class VectorsRecipe(NetworkRecipe):
    encoder: str
    """Hugging Face id or folder of the frozen encoder that gives the vectors"""
    entity_model: str
    """token classifier that finds the names to mask, or 'none'"""
    tune_vectors: bool = True
    """learn an offset to the vector of each word that occurs more than once"""

    @classmethod
    def defaults(cls, dataset: Dataset, asked: Values, device: str | None) -> Values:
        return {**frozen_defaults(dataset), "epochs": 12, "batch_size": 4, "learning_rate": 3e-3}

    @classmethod
    def upgraded(cls, stored: Values) -> Values:
        return {**stored, "tune_vectors": False}

    @property
    def pretrained(self) -> list[str]:
        return [name for name in (self.encoder, self.entity_model) if name != NO_TAGGER]


class WithDefinitions(VectorsRecipe):
    @property
    def needs(self) -> set[Need]:
        return {"definitions"}


class OnVectors(Network):
    recipe: VectorsRecipe

    def __init__(self, task: Task, device: str | None = None, folder: Path | None = None) -> None:
        super().__init__(task, device)
        name = self.recipe.entity_model
        self.tagger = entity_finder(name, task.revisions.get(name), self.device)

    def new_embedding(self, by_word: bool) -> Embedding:
        name = self.recipe.encoder
        frozen = embedder(name, self.task.revisions.get(name), self.device)
        is_tuned = by_word and self.recipe.tune_vectors
        return TunedEmbedding(frozen) if is_tuned else PretrainedEmbedding(frozen, by_word)

    def class_weights(self, labels: Sequence[Sequence[str]]) -> Tensor | None:
        positives = self.targets(labels).sum(0)
        return self.tensor((len(labels) - positives + 1) / (positives + 1))

    def departures(self) -> list[str]:
        if self.tagger:
            return [f"Entities are found by `{self.recipe.entity_model}`, and masked."]
        return ["Only the defendants' names are masked."]
