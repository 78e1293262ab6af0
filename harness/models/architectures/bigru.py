"""`bigru`, a baseline of Paul et al., 2020."""

from harness.models.layers.hierarchy import SentenceNetwork


class FlatBiGru(SentenceNetwork):
    """A Bi-GRU with attention over each sentence's words."""


ARCHITECTURE = FlatBiGru
