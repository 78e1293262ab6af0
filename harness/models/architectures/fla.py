"""`fla` (Luo et al., 2017), a baseline of Paul et al., 2020."""

from torch import nn

from harness.models.layers.attention import BiGru
from harness.models.layers.embeddings import Embedding
from harness.models.layers.hierarchy import DocumentNetwork
from harness.models.layers.matchers import AttentiveMatcher
from harness.models.layers.on_vectors import WithDefinitions
from harness.models.layers.sentences import SentenceReader


class Fla(DocumentNetwork):
    """FLA: fact-driven attention over the charges' definitions."""

    recipe: WithDefinitions

    def new_matcher(self, embedding: Embedding) -> nn.Module:
        reader = SentenceReader(embedding, by_word=True)
        return AttentiveMatcher(reader, self.rule_sentences(), BiGru())


ARCHITECTURE = Fla
