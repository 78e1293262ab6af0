"""Choosing demonstrations from the training split."""

import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice

import numpy as np

from harness.cases import Case, Dataset, Example
from harness.datasets import data_hash
from harness.datasets.copies import match_sketches, sketches
from harness.errors import InputError
from harness.retrievers import Retriever

SPARES = 8
"""How many more are chosen, to take the place of any that a service's filter rejects."""


@dataclass(frozen=True, slots=True)
class Method:
    kind: str
    """`zero-shot`, `fixed` or `similar`."""
    count: int = 0

    @classmethod
    def parse(cls, name: str) -> "Method":
        if name == "zero-shot":
            return cls(name)
        if match := re.fullmatch(r"(fixed|similar)-([1-9]\d*)", name):
            return cls(match[1], int(match[2]))
        raise InputError(
            f'"{name}" is not a method. Use zero-shot, fixed-N or similar-N, such as similar-2.'
        )

    def __str__(self) -> str:
        return f"{self.kind}-{self.count}" if self.count else self.kind


def training_pool(dataset: Dataset) -> tuple[Example, ...]:
    return tuple(example for example in dataset.splits.get("train", ()) if example.charges)


class Demonstrations:
    """Each case's demonstrations under each method. A longer list extends a shorter one."""

    def __init__(self, dataset: Dataset, retriever: Retriever) -> None:
        self.retriever = retriever
        self._dataset = dataset
        self._pool = training_pool(dataset)
        self._originals: dict[Case, Case] = {}
        self._copies: dict[Case, frozenset[int]] = {}
        self._nearest: dict[Case, list[int]] = {}
        self._depth = 0

    @cached_property
    def pool_hash(self) -> str:
        return data_hash(self._pool)

    def stand_for(self, originals: Mapping[Case, Case]) -> None:
        """Give each perturbed case the demonstrations of its original."""
        self._originals |= originals

    def prepare(self, cases: Sequence[Case], methods: Sequence[Method]) -> None:
        """Do for all cases at once what `of` will need."""
        longest = max(methods, key=lambda method: method.count)
        if not longest.count:
            return
        if not self._pool:
            raise InputError(
                f"{longest} draws on a training split, and {self._dataset.name} has none. "
                "Use --method zero-shot."
            )
        cases = [self._originals.get(case, case) for case in cases]
        if new := [case for case in cases if case not in self._copies]:
            found = match_sketches(self._sketches, sketches(new))
            self._copies.update(zip(new, map(cache(frozenset), found), strict=True))
        usable = len(self._pool) - max((len(self._copies[case]) for case in cases), default=0)
        if usable < longest.count:
            raise InputError(
                f"{longest} needs {longest.count} training cases besides the one being scored, "
                f"and {self._dataset.name} has {usable}. Choose smaller methods with --method."
            )
        if counts := [method.count for method in methods if method.kind == "similar"]:
            self._retrieve(cases, max(counts) + SPARES)

    def of(self, case: Case, method: Method, seed: int = 0) -> list[Example]:
        """The method's demonstrations, best first, and then the spares."""
        if not method.count:
            return []
        case = self._originals.get(case, case)
        order = _draw(len(self._pool), seed) if method.kind == "fixed" else self._nearest[case]
        copies = self._copies[case]
        usable = (self._pool[row] for row in order if row not in copies)
        return list(islice(usable, method.count + SPARES))

    @cached_property
    def _sketches(self) -> np.ndarray:
        return sketches([example.case for example in self._pool])

    def _retrieve(self, cases: Sequence[Case], depth: int) -> None:
        if depth > self._depth:
            self._nearest, self._depth = {}, depth
        if new := [case for case in cases if case not in self._nearest]:
            counts = [self._depth + len(self._copies[case]) for case in new]
            pool = [example.case for example in self._pool]
            self._nearest.update(zip(new, self.retriever.nearest(new, pool, counts), strict=True))


@cache
def _draw(size: int, seed: int) -> list[int]:
    return random.Random(seed).sample(range(size), size)
