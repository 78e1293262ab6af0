"""Choosing demonstrations from the training split."""

import random
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from harness.cases import Case, Dataset, Example
from harness.datasets import text_key
from harness.errors import InputError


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

    def __init__(
        self, dataset: Dataset, cases: Sequence[Case], methods: Sequence[Method], seed: int
    ) -> None:
        self._ranked: dict[str, list[list[Example]]] = {}
        repeats: list[tuple[int, ...]] = []
        for method in sorted(methods, key=lambda method: -method.count):
            if method.count and method.kind not in self._ranked:
                repeats = repeats or find_repeats([e.case for e in training_pool(dataset)], cases)
                self._ranked[method.kind] = _rank(dataset, cases, repeats, method, seed)

    def of(self, position: int, method: Method) -> list[Example]:
        return self._ranked[method.kind][position][: method.count] if method.count else []


def _rank(
    dataset: Dataset,
    cases: Sequence[Case],
    repeats: list[tuple[int, ...]],
    method: Method,
    seed: int,
) -> list[list[Example]]:
    pool = training_pool(dataset)
    if not pool:
        raise InputError(
            f"{method} draws demonstrations from a training split, and {dataset.name} has none. "
            "Use --method zero-shot."
        )
    usable = len(pool) - max(map(len, repeats), default=0)
    if usable < method.count:
        raise InputError(
            f"{method} needs {method.count} training cases besides the one being scored, and "
            f"{dataset.name} has {usable}. Choose smaller methods with --method."
        )
    if method.kind == "fixed":
        orders = [random.Random(seed).sample(range(len(pool)), len(pool))] * len(cases)
    else:
        from harness.prompting.bm25 import Bm25Index, best

        index = Bm25Index(example.case.facts for example in pool)
        rows = zip(index.scores([case.facts for case in cases]), repeats, strict=True)
        orders = [best(scores, method.count + len(barred)) for scores, barred in rows]
    return [
        list(islice((pool[row] for row in order if row not in barred), method.count))
        for order, barred in zip(orders, repeats, strict=True)
    ]


def find_repeats(pool: Sequence[Case], cases: Sequence[Case]) -> list[tuple[int, ...]]:
    """For each case, the positions in the pool that have its text, or its id and much of it."""
    by_id = {case.id: row for row, case in enumerate(pool)}
    by_text = defaultdict(list)
    for row, case in enumerate(pool):
        by_text[text_key(case.facts)].append(row)
    repeats = []
    for case in cases:
        rows = set(by_text.get(text_key(case.facts), ()))
        # An id alone proves nothing: many files number each split from 1.
        if case.id in by_id and _overlap(case.facts, pool[by_id[case.id]].facts) > 0.5:
            rows.add(by_id[case.id])
        repeats.append(tuple(rows))
    return repeats


def _overlap(*texts: str) -> float:
    """The share of the shorter text's five-character runs that the other has too."""
    one, other = ({key[at : at + 5] for at in range(len(key))} for key in map(text_key, texts))
    return len(one & other) / max(1, min(len(one), len(other)))
