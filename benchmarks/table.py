"""The Markdown that the benchmark prints."""

from dataclasses import astuple

from benchmarks.measure import Usage

COMPARISON = ("Work", "Against", "Ours", "Theirs", "Wall", "CPU", "Memory")


def row(*cells: object) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


def header(*titles: str) -> str:
    return row(*titles) + "\n|" + "---|" * len(titles)


def shown(usage: Usage) -> str:
    decimals = (usage.wall < 100) + (usage.wall < 2)
    return f"{usage.wall:,.{decimals}f} s, {usage.memory:,.0f} MB"


def compared(work: str, against: str, ours: Usage, theirs: Usage) -> str:
    """A ratio above 1 is in our favour."""
    ratios = (peer / own for own, peer in zip(astuple(ours), astuple(theirs), strict=True))
    return row(work, against, shown(ours), shown(theirs), *(f"{ratio:.1f}×" for ratio in ratios))
