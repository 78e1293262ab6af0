"""A sentence as a sequence of states: a GRU's over its words, or one from a pretrained encoder."""

from torch import nn

from harness.models.inputs.masking import content_words
from harness.models.layers.attention import BiGru, States
from harness.models.layers.embeddings import Embedding


class SentenceReader(nn.Module):
    def __init__(self, embedding: Embedding, by_word: bool) -> None:
        super().__init__()
        self.embedding = embedding
        self.gru = BiGru() if by_word else None

    def units(self, sentence: str) -> list[str]:
        return content_words(sentence) if self.gru else [sentence]

    def forward(self, sentences: list[str]) -> States:
        units = [self.units(sentence) for sentence in sentences]
        rows = self.embedding([unit for sentence in units for unit in sentence])
        lengths = [len(sentence) for sentence in units]
        return self.gru.over(rows, lengths) if self.gru else States.of(rows, lengths)
