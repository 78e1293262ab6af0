"""Which runs share a chart of score against the number of demonstrations."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from harness.reporting.facets import RETRIEVER, TRAINING_POOL, facets_of
from harness.runs.folder import Run

ALONG_A_CURVE = {"method", "seed", "shuffle seed", "variant"}
OF_SOME_METHODS = (TRAINING_POOL, RETRIEVER)


@dataclass(frozen=True)
class _Point:
    run: str
    choices: dict[str, tuple[tuple[str, str], ...]]
    """Its value for each of `OF_SOME_METHODS`, by member. Empty where that does not apply."""


def curve_families(runs: Iterable[Run]) -> list[list[str]]:
    """The names of runs that differ only in method and seed.

    Zero-shot has no training pool and fixed-N no retriever, so they join every family of theirs.
    """
    found: dict[object, list[_Point]] = defaultdict(list)
    for run in runs:
        info = run.info
        if not re.fullmatch(r"zero-shot|(fixed|similar)-\d+", info.method):
            continue
        facets = facets_of(run)
        hidden = frozenset(
            (facet.member, facet.name, facet.value)
            for facet in facets
            if facet.name not in (*ALONG_A_CURVE, *OF_SOME_METHODS)
        )
        variants = [info.variant, *(part.label["variant"] for part in run.parts)]
        label = (info.model, info.strategy, info.template, info.decode, *map(_common, variants))
        choices = {
            name: tuple((f.member, f.value + f.among) for f in facets if f.name == name)
            for name in OF_SOME_METHODS
        }
        found[info.dataset, info.split, run.data_hash, label, hidden].append(
            _Point(run.name, choices)
        )
    families = list(found.values())
    for name in OF_SOME_METHODS:
        families = [part for family in families for part in _parted(family, name)]
    return [[point.run for point in family] for family in families]


def _common(variant: str) -> tuple[str, ...]:
    return tuple(word for word in variant.split("+") if word and not word.startswith("retriever-"))


def _parted(family: list[_Point], name: str) -> Iterator[list[_Point]]:
    choices = dict.fromkeys(point.choices[name] for point in family if point.choices[name])
    for choice in choices or [()]:
        yield [point for point in family if point.choices[name] in (choice, ())]
