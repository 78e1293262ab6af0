"""A table for a paper, before any markup: one line for each model, with subsets side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from harness.reporting.labels import shared, varying
from harness.reporting.leaderboard import OF_SUBSET, Row
from harness.reporting.marks import Marks
from harness.reporting.wording import (
    blocks,
    counts_in,
    figure,
    footnotes,
    heading,
    metrics_in,
    note_numbers,
    title,
)
from harness.runs.folder import SUBSETS
from harness.scoring import METRICS

WHOLE_RUN = ""


@dataclass(frozen=True)
class Cell:
    text: str
    is_best: bool = False
    spread: str = ""
    """The standard deviation over seeds, or the interval."""
    arrow: str = ""


@dataclass(frozen=True)
class Grid:
    caption: str
    footnotes: list[str]
    labels: list[str]
    """The headings of the first columns, which name the line."""
    figures: list[tuple[str, str]]
    """For each other column: its subset, if there are several, and its heading."""
    blocks: list[list[list[Cell]]]
    """The lines of each standing."""


def make_grid(
    leagues: Sequence[Sequence[Row]], chosen: Sequence[str], intervals: bool, marks: Marks | None
) -> Grid:
    """The leagues are subsets of the same cases. `all`, or else the first, orders the lines."""
    rows = [row for league in leagues for row in league]
    by_subset = {league[0]["subset"]: {row["run"]: row for row in league} for league in leagues}
    lines = dict(by_subset.get("all", {}))
    for row in rows:
        lines.setdefault(row["run"], row)
    leading = list(lines.values())
    keys = [key for key in varying(leading) if key != "model"]
    if any(row["standing"] for row in rows):
        keys.append("standing")
    columns = _columns(rows, list(by_subset), chosen)
    notes = note_numbers(rows)

    def cells(line: Row) -> list[Cell]:
        own = {row["subset"]: row for row in rows if row["run"] == line["run"]}
        numbers = dict.fromkeys(notes[row["note"]] for row in own.values() if row["note"])
        names = [" ".join([line["model"], *numbers])]
        names += ["" if line[key] is None else str(line[key]) for key in keys]
        return [*map(Cell, names), *(cell(own, line, *column) for column in columns)]

    def cell(own: dict[str, Row], line: Row, subset: str, column: str) -> Cell:
        if subset == WHOLE_RUN:
            return Cell(figure(line, column))
        if subset not in own:
            return Cell("")
        row = own[subset]
        return Cell(
            figure(row, column),
            _is_best(row, column, list(by_subset[subset].values())),
            _spread(row, column, intervals),
            marks.arrow(row, column) if marks else "",
        )

    remarks = footnotes(rows, list(dict.fromkeys(column for _, column in columns)))
    return Grid(
        ". ".join(filter(None, (title(rows), shared(leading)))),
        remarks + (marks.explained(rows) if marks else []),
        ["Model", *map(heading, keys)],
        [(_above(subset) if len(leagues) > 1 else "", heading(name)) for subset, name in columns],
        [list(map(cells, block)) for block in blocks(leading)],
    )


def _columns(
    rows: Sequence[Row], subsets: Sequence[str], chosen: Sequence[str]
) -> list[tuple[str, str]]:
    """Counts that nobody chose are given once, where `all` is there to give them."""
    unanswered = ["unanswered"] if any(row["unanswered"] for row in rows) else []
    names = chosen or [*metrics_in(rows), *unanswered, *counts_in(rows)]
    repeated = METRICS if "all" in subsets and not chosen else OF_SUBSET
    each = [name for name in names if name in repeated]
    once = [name for name in names if name not in repeated]
    return [*product(subsets, each), *product([WHOLE_RUN], once)]


def _above(subset: str) -> str:
    return subset.capitalize() if subset in SUBSETS else subset


def _is_best(row: Row, column: str, league: Sequence[Row]) -> bool:
    standard = [other for other in league if not other["standing"]]
    if column not in METRICS or row["standing"] or len(standard) < 2:
        return False
    return bool(row[column] == max(other[column] or 0 for other in standard))


def _spread(row: Row, column: str, intervals: bool) -> str:
    if f"{column}_sd" in row:
        return f"± {row[f'{column}_sd']:.1f}"
    if intervals and row.get(f"{column}_low") is not None:
        return f"[{row[f'{column}_low']:.1f}, {row[f'{column}_high']:.1f}]"
    return ""
