"""Divide cases into splits, so that each keeps its split as others come and go."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from harness.cases import Case, Example
from harness.datasets.copies import copy_groups
from harness.datasets.splits import SPLITS
from harness.datasets.text import text_key
from harness.errors import InputError
from harness.files import digest


@dataclass(frozen=True)
class Division:
    splits: dict[str, list[Example]]
    lent: list[str]
    """The splits that drew no case, and so hold one of another split's until they do."""


def divide(
    examples: Sequence[Example], shares: Mapping[str, float], seed: int, has_ids: bool = True
) -> Division:
    """Each case draws its split from its own facts and the seed. Copies follow their original."""
    cases = [example.case for example in examples]
    groups = copy_groups(cases)
    drawn: dict[str, list[tuple[float, tuple[int, ...]]]] = {s: [] for s in SPLITS if shares[s] > 0}
    if len(groups) < len(drawn):
        raise InputError(
            f"{len(groups)} different cases cannot fill {len(drawn)} splits, since copies and "
            "near copies stay together. Add more cases."
        )
    for group in groups:
        original = min((cases[row] for row in group), key=_by_id if has_ids else _by_length)
        draw = int(digest([seed, text_key(original.facts)])[:12], 16) / 16**12
        drawn[_split_at(draw, shares)].append((draw, group))
    lent = [split for split, found in drawn.items() if not found]
    for split in lent:
        fullest = max(drawn.values(), key=len)
        drawn[split].append(fullest.pop(fullest.index(min(fullest))))
    splits = {
        split: [examples[row] for row in sorted(row for _, group in found for row in group)]
        for split, found in drawn.items()
    }
    return Division(splits, lent)


def _split_at(draw: float, shares: Mapping[str, float]) -> str:
    """Test comes first, so that another share for dev leaves it alone."""
    if draw < shares["test"]:
        return "test"
    return "dev" if draw < shares["test"] + shares["dev"] else "train"


def _by_id(case: Case) -> list[tuple[int, str]]:
    """A copy that is added later tends to get a later id: 9 comes before 10, and 10 before 10b."""
    parts = re.split(r"(\d+)", case.id)
    return [(len(part) if part.isdigit() else 0, part) for part in parts]


def _by_length(case: Case) -> tuple[int, str]:
    return len(case.facts), case.facts
