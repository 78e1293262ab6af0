"""Which cases a model learned from and was selected on, kept without their text."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter
from safetensors.numpy import load_file, save_file

from harness.cases import Case
from harness.datasets import text_key
from harness.datasets.copies import match_sketches, sketches
from harness.files import digest, replacing
from harness.models.training.folder import reading

SKETCHES_FILE = "seen.safetensors"
HASHES_FILE = "seen.json"


def write_seen(weights: Path, train: Sequence[Case], dev: Sequence[Case]) -> None:
    with replacing(weights / SKETCHES_FILE) as draft:
        save_file({"train": sketches(train), "dev": sketches(dev)}, draft)


class SeenSketches:
    """Finds near copies too."""

    def __init__(self, weights: Path) -> None:
        with reading(weights / SKETCHES_FILE) as path:
            self._sketches: dict[str, np.ndarray] = load_file(path)

    def count(self, split: str, cases: Sequence[Case]) -> int:
        matches = match_sketches(self._sketches[split], sketches(cases))
        return sum(1 for copies in matches if copies)


class SeenHashes:
    """What format 1 kept: a hash of each training case's text, and nothing of dev."""

    def __init__(self, weights: Path) -> None:
        with reading(weights / HASHES_FILE) as path:
            train = TypeAdapter(set[str]).validate_json(path.read_bytes())
            if not train:
                raise ValueError("it lists no case")
        self._hashes = {"train": train, "dev": set()}

    def count(self, split: str, cases: Sequence[Case]) -> int:
        return sum(digest(text_key(case.facts))[:16] in self._hashes[split] for case in cases)
