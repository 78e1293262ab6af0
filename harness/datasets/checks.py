"""What a researcher should know about a dataset before trusting a score on it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from math import factorial, prod
from statistics import fmean

from harness.cases import Dataset, Example
from harness.datasets.copies import copy_groups, find_copies
from harness.mentions import find_mentions

ChargeOrder = tuple[tuple[str, ...], ...]
"""Each defendant's sorted charges, in the order of the defendants."""


@dataclass(frozen=True)
class SplitCheck:
    cases: int
    defendants: int
    hard: int
    longest_facts: int
    charge_counts: Counter[str]
    """How many defendants have each charge. Empty for unlabelled cases."""
    repeats: dict[str, list[str]]
    """For this split and each earlier one, the ids of the cases that it has a copy of."""
    absent_defendants: list[str]
    """A case's id, once for each of its defendants whom its facts never name."""
    spelled_out: list[str]
    """The ids of the cases whose facts name one of their gold charges, with or without 罪."""
    spelled_in_full: int


@dataclass(frozen=True)
class OrderLeak:
    """How often list order alone gives a hard case's right charges to the right defendants."""

    split: str
    cases: int
    by_order: float
    by_chance: float
    learned_from_train: bool
    """Otherwise each case's order is predicted from the split's other cases."""


def check_splits(dataset: Dataset) -> dict[str, SplitCheck]:
    checks: dict[str, SplitCheck] = {}
    for split, examples in dataset.splits.items():
        checks[split] = SplitCheck(
            cases=len(examples),
            defendants=sum(len(example.case.defendants) for example in examples),
            hard=sum(example.is_hard for example in examples),
            longest_facts=max(len(example.case.facts) for example in examples),
            charge_counts=Counter(charge for example in examples for charge in _gold(example)),
            repeats=_repeats(dataset, split, earlier=list(checks)),
            absent_defendants=[example.case.id for example in examples for _ in _absent(example)],
            spelled_out=[example.case.id for example in examples if spells_out(example, "罪")],
            spelled_in_full=sum(map(spells_out, examples)),
        )
    return checks


def order_leak(dataset: Dataset) -> OrderLeak | None:
    """Measured on the last split with hard cases, by which of two charges tends to come first."""
    orders = {split: found for split, xs in dataset.splits.items() if (found := _hard_orders(xs))}
    if not orders:
        return None
    split = list(orders)[-1]
    source = "train" if "train" in orders else split
    before = Counter(pair for order in orders[source] for pair in combinations(order, 2))

    def chance_right(order: ChargeOrder) -> float:
        own = Counter(combinations(order, 2) if source == split else ())
        kinds = set(order)
        wins = Counter(
            a
            for a, b in product(kinds, kinds)
            if before[a, b] - own[a, b] > before[b, a] - own[b, a]
        )
        ranks = [wins[charges] for charges in order]
        if ranks != sorted(ranks, reverse=True):
            return 0.0
        # Charges that tie are placed at random.
        return prod(_chance([c for c in order if wins[c] == rank]) for rank in set(ranks))

    return OrderLeak(
        split,
        len(orders[split]),
        by_order=fmean(map(chance_right, orders[split])),
        by_chance=fmean(map(_chance, orders[split])),
        learned_from_train=source != split,
    )


def _repeats(dataset: Dataset, split: str, earlier: Iterable[str]) -> dict[str, list[str]]:
    cases = [example.case for example in dataset.splits[split]]
    rows = {}
    for other in earlier:
        copies = find_copies([example.case for example in dataset.splits[other]], cases)
        rows[other] = [row for row, found in enumerate(copies) if found]
    rows[split] = sorted(row for group in copy_groups(cases) for row in group[1:])
    return {name: [cases[row].id for row in found] for name, found in rows.items() if found}


def _hard_orders(examples: Iterable[Example]) -> list[ChargeOrder]:
    return [
        tuple(tuple(sorted(example.charges[name])) for name in example.case.defendants)
        for example in examples
        if example.is_hard
    ]


def _chance(order: Sequence[tuple[str, ...]]) -> float:
    """The probability that shuffling these charges leaves each defendant's the same."""
    return prod(map(factorial, Counter(order).values())) / factorial(len(order))


def _gold(example: Example) -> list[str]:
    return [charge for charges in example.charges.values() for charge in charges]


def _absent(example: Example) -> list[str]:
    named = {mention.label for mention in find_mentions(example.case)}
    return [name for name in example.case.defendants if name and name not in named]


def spells_out(example: Example, optional_ending: str = "") -> bool:
    facts = example.case.facts.casefold()
    for charge in map(str.casefold, set(_gold(example))):
        stem = charge.removesuffix(optional_ending)
        name = stem if len(stem) > 1 else charge  # the 无 of 无罪 is in any text
        if name in facts and re.search(_at_word_start(name), facts):
            return True
    return False


def _at_word_start(name: str) -> str:
    """Carson holds no arson, while murdered does give murder away."""
    return ("(?<![a-z0-9])" if name[0].isascii() else "") + re.escape(name)
