"""`hier-bert` (Chalkidis et al., 2019), a baseline of Paul et al., 2020."""

from harness.cases import Dataset
from harness.models.layers.fine_tuning import base_encoder
from harness.models.layers.hierarchy import DocumentNetwork
from harness.models.layers.on_vectors import VectorsRecipe
from harness.models.recipe import Values


class HierBertRecipe(VectorsRecipe):
    @classmethod
    def defaults(cls, dataset: Dataset, asked: Values, device: str | None) -> Values:
        shared = super().defaults(dataset, asked, device)
        return {**shared, "encoder": base_encoder(dataset), "tune_vectors": False}


class HierBert(DocumentNetwork):
    """BERT sentence vectors under a Bi-GRU with attention."""

    recipe: HierBertRecipe

    @property
    def by_word(self) -> bool:
        return False


ARCHITECTURE = HierBert
