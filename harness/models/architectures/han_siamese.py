"""`han-siamese` (González et al., 2019), a baseline of Paul et al., 2020."""

import torch
from torch import Tensor, nn

from harness.models.layers.attention import WIDTH, GlobalAttention, States
from harness.models.layers.embeddings import Embedding
from harness.models.layers.hierarchy import DocumentNetwork
from harness.models.layers.matchers import Match, RuleReader
from harness.models.layers.on_vectors import WithDefinitions
from harness.models.layers.sentences import SentenceReader


class SiameseMatcher(RuleReader):
    def __init__(self, reader: nn.Module, rules: list[list[str]]) -> None:
        super().__init__(reader, rules)
        self.word_attention = GlobalAttention()
        self.sentence_attention = GlobalAttention()
        self.siamese = nn.Linear(4 * WIDTH, 1)

    def forward(self) -> Match:
        sentences = self.word_attention(self.reader(self.sentences))
        rules = self.sentence_attention(self.sentence_gru(States.of(sentences, self.lengths)))

        def match(facts: Tensor) -> Tensor:
            left, right = torch.broadcast_tensors(facts[:, None], rules)
            pairs = torch.cat([left, right, (left - right).abs(), left * right], dim=-1)
            return self.siamese(pairs)[..., 0]

        return match


class HanSiamese(DocumentNetwork):
    """Two hierarchical attention networks that match facts to definitions."""

    recipe: WithDefinitions

    def new_matcher(self, embedding: Embedding) -> nn.Module:
        return SiameseMatcher(SentenceReader(embedding, by_word=True), self.rule_sentences())


ARCHITECTURE = HanSiamese
