"""How each run differs from the other runs of its model on its cases, in words."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from harness.reporting.facets import Facet, facets_of
from harness.runs.folder import Run
from harness.runs.info import LABELS

DATE_LENGTHS = (len("2000-01-01"), len("2000-01-01 00:00"), len("2000-01-01 00:00:00"))


def differences(runs: Iterable[Run]) -> dict[Path, str]:
    """The words for each run, by its path. Numbers count from the oldest run."""
    groups: dict[tuple[str, ...], list[Run]] = defaultdict(list)
    for run in sorted(runs, key=lambda run: (run.info.date, run.name)):
        groups[run.info.dataset, run.info.split, run.data_hash, run.info.model].append(run)
    found: dict[Path, str] = {}
    for group in groups.values():
        alike: dict[tuple[object, ...], list[Run]] = defaultdict(list)
        for run, words in zip(group, _by_settings(group), strict=True):
            found[run.path] = words
            alike[words, *(getattr(run.info, key) for key in LABELS)].append(run)
        for twins in (twins for twins in alike.values() if len(twins) > 1):
            for run, date in zip(twins, _by_date(twins), strict=True):
                found[run.path] = ", ".join(filter(None, [found[run.path], date]))
    return found


def _by_settings(runs: Sequence[Run]) -> list[str]:
    if len(runs) == 1:
        return [""]
    facets = list(map(facets_of, runs))
    numbers: dict[tuple[str, ...], dict[str, int]] = defaultdict(dict)
    for facet in (facet for own in facets for facet in own):
        seen = numbers[_contest(facet)]
        seen.setdefault(facet.value, len(seen) + 1)
    return [
        ", ".join(_words(f, numbers[_contest(f)]) for f in own if len(numbers[_contest(f)]) > 1)
        for own in facets
    ]


def _contest(facet: Facet) -> tuple[str, ...]:
    """Facets are compared where they agree on this."""
    return facet.member, facet.name, facet.among


def _words(facet: Facet, numbers: dict[str, int]) -> str:
    words = facet.words or f"{facet.name} {numbers[facet.value]}"
    if facet.name == "aligner":
        age = "newer" if facet.value == max(numbers, key=float) else "older"
        words = f"{age} aligner" if len(numbers) == 2 else f"aligner version {facet.value}"
    return f"{words} for {facet.member}" if facet.member else words


def _by_date(runs: Sequence[Run]) -> list[str]:
    """The last resort, to no more of the clock than it takes."""

    def dated(run: Run, length: int) -> str:
        return f"of {run.info.date[:length].replace('T', ' ')}" if run.info.date else "with no date"

    for length in DATE_LENGTHS:
        words = [f"run {dated(run, length)}" for run in runs]
        if len(set(words)) == len(runs):
            return words
    return [f"run {number} {dated(run, DATE_LENGTHS[0])}" for number, run in enumerate(runs, 1)]
