"""`han` (Yang et al., 2016), a baseline of Paul et al., 2020."""

from harness.models.layers.hierarchy import DocumentNetwork


class Han(DocumentNetwork):
    """A hierarchical attention network."""


ARCHITECTURE = Han
