"""What every table of leaderboard rows says: titles, cells and footnotes."""

from collections.abc import Sequence
from itertools import groupby

from harness.reporting.leaderboard import DECIMALS, FAILURES, OF_SUBSET, Row
from harness.reporting.standing import explained
from harness.reporting.terminal import HEADINGS, counted
from harness.scoring import METRICS

EVENTS = ("shortened", "replaced", "restated", "guessed", "placeholder")
SHARES = ("escalated", "shortlist_recall")
OF_MONEY = {
    "cost_per_1000": "Cost of 1,000",
    "latency_median": "Median seconds",
    "latency_p95": "95th pct. seconds",
}


def title(rows: Sequence[Row]) -> str:
    first = rows[0]
    by_subset = {row["subset"]: row for row in rows}
    heading = f"{first['dataset']} {first['split']}, {' / '.join(by_subset)}"
    if first["source"] == "published":
        return f"{heading}: published"
    *others, last = (row["cases"] for row in by_subset.values())
    sizes = " / ".join([*(f"{cases:,}" for cases in others), counted(last, "case")])
    limited = ", limited" if first["limit"] else ""
    return f"{heading}: {sizes}{limited} (data {first['data']})"


def heading(column: str) -> str:
    return (HEADINGS | OF_MONEY).get(column) or column.replace("_", " ").capitalize()


def figure(row: Row, column: str) -> str:
    value = row[column]
    if value is None:
        return ""
    if column in METRICS:
        return f"{value:.1f}"
    if column in SHARES:
        return f"{value:.1f}%"
    if column in DECIMALS:
        return f"{value:,.{DECIMALS[column]}f}"
    return f"{value:,.0f}" if value == int(value) else f"{value:,.1f}"


def metrics_in(rows: Sequence[Row]) -> list[str]:
    return [metric for metric in METRICS if any(row[metric] is not None for row in rows)]


def counts_in(rows: Sequence[Row]) -> list[str]:
    """The counts and shares that any of these rows has. A share of 0% says something too."""
    counts = [key for key in (*FAILURES, *EVENTS) if any(row[key] for row in rows)]
    return counts + [key for key in SHARES if any(row[key] is not None for row in rows)]


def blocks(rows: Sequence[Row]) -> list[list[Row]]:
    return [list(block) for _, block in groupby(rows, lambda row: row["standing"])]


def note_numbers(rows: Sequence[Row]) -> dict[str, str]:
    distinct = dict.fromkeys(row["note"] for row in rows if row["note"])
    return {note: f"({number})" for number, note in enumerate(distinct, 1)}


def over_seeds(rows: Sequence[Row]) -> list[str]:
    sizes = " or ".join(map(str, sorted({len(row["runs"]) for row in rows if "runs" in row})))
    return (
        [f"A line with ± gives the mean and standard deviation of {sizes} seeds."] if sizes else []
    )


def footnotes(rows: Sequence[Row], columns: Sequence[str]) -> list[str]:
    standings = dict.fromkeys(row["standing"] for row in rows if row["standing"])
    lines = [f"{number} {note}" for note, number in note_numbers(rows).items()]
    lines += map(explained, standings)
    lines += over_seeds(rows)
    of_run = [heading(column).lower() for column in columns if column not in OF_SUBSET]
    if of_run and all(row["subset"] != "all" for row in rows):
        lines.append(f"For the whole run, not this subset: {', '.join(of_run)}.")
    return lines
