"""Classes of charges, such as their categories, and learning to name a case's class."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from harness.models.layers.embeddings import DROPOUT

HIDDEN = 256


class Classes(nn.Module):
    members: Tensor  # (charges, classes)

    def __init__(self, of_charges: Sequence[str]) -> None:
        super().__init__()
        names, self.of_charges = np.unique(of_charges, return_inverse=True)
        self.count = len(names)
        self.register_buffer("members", torch.eye(self.count)[self.of_charges], persistent=False)

    def of(self, gold: Tensor) -> Tensor:
        """From (cases, charges) to (cases, classes), with 1 for each class that a case is in."""
        return (gold @ self.members).clamp(max=1)

    def losses(self, logits: Tensor, gold: Tensor) -> Tensor:
        """The cross-entropy of each case, which is 0 where it has no charge."""
        shares = F.normalize(self.of(gold), p=1)
        return F.cross_entropy(logits, shares, reduction="none")


def deep_head(inputs: int, outputs: int) -> nn.Module:
    """With layer norm, since batch norm would make a gradient depend on how a batch is split."""
    return nn.Sequential(
        nn.Linear(inputs, HIDDEN),
        nn.LayerNorm(HIDDEN),
        nn.ReLU(),
        nn.Dropout(DROPOUT),
        nn.Linear(HIDDEN, outputs),
    )


DEEP_HEADS = f"The heads' hidden layer is {HIDDEN} wide, with layer norm in place of batch norm."
