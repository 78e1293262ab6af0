"""The pretrained models that only read."""

from functools import partial
from unittest.mock import patch

import numpy as np
import torch

from benchmarks.gpu_check.bench import FULL_PRECISION, Bench, agreement, in_float32
from benchmarks.gpu_check.tiny import write_encoder
from harness.models.layers.frozen import EntityFinder
from harness.retrievers.dense import dense


def check_retriever(bench: Bench) -> str:
    from sentence_transformers import SentenceTransformer

    cases, pool = ([e.case for e in bench.demo.splits[split]] for split in ("dev", "test"))

    def cosines(device: str) -> dict[str, np.ndarray]:
        placed = partial(SentenceTransformer, device=device)
        with patch("sentence_transformers.SentenceTransformer", placed):
            rows = np.stack(list(dense(cases, pool, bench.encoder, "")))
        return {"each one's lead": rows - rows.mean()}

    return agreement("cosines", cosines(bench.device), cosines("cpu"), FULL_PRECISION)


@in_float32()
def check_entities(bench: Bench) -> str:
    tags = dict(enumerate(["O", "B-PER", "B-LOC"]))
    tagger = bench.folder / "tagger"
    write_encoder(tagger, bench.demo, "BertForTokenClassification", id2label=tags)
    texts = [example.case.facts for example in bench.demo.splits["dev"][:3]]
    found, expected = (
        EntityFinder(str(tagger), None, torch.device(device)).entities(texts)
        for device in (bench.device, "cpu")
    )
    if found != expected:
        raise AssertionError(f"it finds {found}, and the CPU finds {expected}")
    return f"{sum(map(len, found))} equal spans"
