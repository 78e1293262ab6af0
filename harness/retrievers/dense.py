"""`dense/HUB_ID`: the cosine of a sentence-transformers model's vectors."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from harness.cases import Case
from harness.hub import loading

# A vector differs in its last digits with its batch, which must not reorder near ties.
DECIMALS = 5


def dense(
    cases: Sequence[Case], pool: Sequence[Case], model: str, revision: str
) -> Iterator[np.ndarray]:
    with loading(model):
        from sentence_transformers import SentenceTransformer
        from transformers.utils.logging import disable_progress_bar

        disable_progress_bar()
        encoder = SentenceTransformer(model, revision=None if Path(model).is_dir() else revision)
    queries, documents = (
        encoder.encode([case.facts for case in texts], normalize_embeddings=True)
        for texts in (cases, pool)
    )
    return ((documents @ query).round(DECIMALS) for query in queries)
