"""From cases to the defendants that a model reads, and from its verdicts back to predictions."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, islice
from random import Random
from typing import TypeVar

from harness.cases import Case, Example, Prediction
from harness.models.base import Item, Verdict
from harness.models.inputs.crowds import MOST_TOGETHER, excerpts_of

Value = TypeVar("Value")


def items_of(examples: Sequence[Example], is_extra: bool = False) -> list[Item]:
    """Case by case. A crowded case's defendants come in groups, each with its own excerpt."""
    items = []
    for example in examples:
        if len(example.case.defendants) <= MOST_TOGETHER:
            items += [Item(example, name) for name in example.case.defendants]
        else:
            for part, excerpt in excerpts_of(example):
                items += [Item(part, name, excerpt.in_whole) for name in part.case.defendants]
    return [replace(item, is_extra=True) for item in items] if is_extra else items


def by_case(items: list[Item]) -> list[list[Item]]:
    """A case's defendants go through together, so that they can share its encoding."""
    return [list(group) for _, group in groupby(items, lambda item: id(item.example))]


def by_defendant(
    cases: Sequence[Case], items: Sequence[Item], values: Sequence[Value]
) -> list[dict[str, Value]]:
    """The value of each of the cases' items, in the cases' own order of defendants."""
    remaining = iter([(item.defendant, value) for item, value in zip(items, values, strict=True)])
    gathered = []
    for case in cases:
        found = dict(islice(remaining, len(case.defendants)))
        gathered.append({name: found[name] for name in case.defendants})
    return gathered


def predictions_of(
    cases: Sequence[Case], items: Sequence[Item], verdicts: Sequence[Verdict]
) -> list[Prediction]:
    placed = [
        replace(verdict, evidence=item.in_whole(verdict.evidence)) if item.in_whole else verdict
        for item, verdict in zip(items, verdicts, strict=True)
    ]
    return [
        Prediction(
            case.id,
            {name: verdict.charges for name, verdict in found.items()},
            evidence={name: v.evidence for name, v in found.items() if v.evidence},
            rules={name: v.rule for name, v in found.items() if v.rule},
            confidence={n: v.confidence for n, v in found.items() if v.confidence is not None},
        )
        for case, found in zip(cases, by_defendant(cases, items, placed), strict=True)
    ]


def one_per_charge(defendants: list[Item], rng: Random) -> list[Item]:
    """One of a case's defendants for each set of charges that any of them face."""
    shuffled = rng.sample(defendants, len(defendants))
    return list({frozenset(item.charges): item for item in shuffled}.values())


def count_alike(item: Item) -> int:
    """How many of the case's defendants face just these charges."""
    return [set(charges) for charges in item.example.charges.values()].count(set(item.charges))
