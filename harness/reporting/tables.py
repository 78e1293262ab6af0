"""One league of the leaderboard as a table for a terminal, Markdown or LaTeX."""

import re
from collections.abc import Callable, Sequence

from rich.text import Text

from harness.reporting.leaderboard import Row
from harness.reporting.terminal import (
    HEADINGS,
    counted,
    describe,
    new_table,
    plain,
    printable,
    shared,
    short_hash,
    show,
    varying,
    with_interval,
)
from harness.scoring import METRICS

LATEX_ESCAPES = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {char: f"{{{char}}}" for char in "[]*"}  # after a line break they would be its options
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def title(rows: Sequence[Row]) -> str:
    first = rows[0]
    cases = f"{first['dataset']} {first['split']}, {first['subset']}"
    if first["source"] == "published":
        return f"{cases}: published"
    limited = ", limited" if first["limit"] else ""
    return f"{cases}: {counted(first['cases'], 'case')}{limited} (data {first['data']})"


def print_terminal(rows: Sequence[Row], sorted_by: str) -> None:
    metrics, keys, notes = _metrics(rows), varying(rows), _notes(rows)
    measured = rows[0]["source"] == "measured"
    unanswered = any(row["unanswered"] for row in rows)
    headings = [*(HEADINGS[metric] for metric in metrics), *["Unans."] * unanswered]
    table = new_table([""], [*headings, *["Run"] * measured])
    for row in rows:
        cells = [
            with_interval(row[metric], (row[f"{metric}_low"], row[f"{metric}_high"]))
            if measured and metric == sorted_by
            else Text(_number(row[metric]))
            for metric in metrics
        ]
        label = plain(describe(row, keys) + _mark(row, notes))
        cells += [Text(str(row["unanswered"]))] * unanswered
        cells += [plain(short_hash(row["run"]))] * measured
        table.add_row(label, *cells)
    show(Text(), plain(title(rows), "bold"), plain(shared(rows), "dim"), table)
    show(*(plain(note, "dim") for note in notes.values()))


def markdown(rows: Sequence[Row], intervals: bool) -> str:
    def escape(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", printable(text))

    labels, (head, *body) = _grid(rows, intervals, escape, "**{}**", "{} [{}, {}]")
    rule = ["---" if column < labels else "---:" for column in range(len(head))]
    table = "\n".join(f"| {' | '.join(cells)} |" for cells in (head, rule, *body))
    return "\n\n".join(
        [f"**{escape(_caption(rows))}**", table, *map(escape, _notes(rows).values())]
    )


def latex(rows: Sequence[Row], intervals: bool) -> str:
    def escape(text: str) -> str:
        return printable(text).translate(LATEX_ESCAPES)

    labels, grid = _grid(rows, intervals, escape, r"\textbf{{{}}}", r"{} {{\scriptsize [{}, {}]}}")
    head, *body = (" & ".join(cells) + r" \\" for cells in grid)
    caption = " ".join([f"{_caption(rows)}.", *_notes(rows).values()])
    columns = "l" * labels + "r" * (len(grid[0]) - labels)
    lines = [
        *(r"\begin{table}", r"\centering", rf"\caption{{{escape(caption)}}}"),
        *(rf"\begin{{tabular}}{{{columns}}}", r"\toprule", head, r"\midrule", *body),
        *(r"\bottomrule", r"\end{tabular}", r"\end{table}"),
    ]
    return "\n".join(lines)


def _grid(
    rows: Sequence[Row], intervals: bool, escape: Callable[[str], str], bold: str, ranged: str
) -> tuple[int, list[list[str]]]:
    """How many columns are labels, and the cells, headings first. Each column's best is bold."""
    metrics, notes = _metrics(rows), _notes(rows)
    keys = [key for key in varying(rows) if key != "model"]
    if len({describe(row, ["model", *keys]) for row in rows}) < len(rows):
        keys.append("run")
    best = {metric: max(row[metric] or 0 for row in rows) for metric in metrics}
    grid = [["Model", *map(str.capitalize, keys), *(HEADINGS[metric] for metric in metrics)]]
    for row in rows:
        settings = {**row, "run": short_hash(row["run"])}
        cells = [escape(row["model"] + _mark(row, notes))]
        cells += [escape("" if settings[key] is None else str(settings[key])) for key in keys]
        for metric in metrics:
            cell, low, high = (_number(row[metric + end]) for end in ("", "_low", "_high"))
            if len(rows) > 1 and row[metric] == best[metric]:
                cell = bold.format(cell)
            cells.append(ranged.format(cell, low, high) if intervals and low else cell)
        grid.append(cells)
    return 1 + len(keys), grid


def _caption(rows: Sequence[Row]) -> str:
    return ". ".join(filter(None, (title(rows), shared(rows))))


def _metrics(rows: Sequence[Row]) -> list[str]:
    return [metric for metric in METRICS if any(row[metric] is not None for row in rows)]


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.1f}"


def _notes(rows: Sequence[Row]) -> dict[str, str]:
    """Each distinct note, and the same with its number in front."""
    distinct = dict.fromkeys(row["note"] for row in rows if row["note"])
    return {note: f"({number}) {note}" for number, note in enumerate(distinct, 1)}


def _mark(row: Row, notes: dict[str, str]) -> str:
    return f" {notes[row['note']].split()[0]}" if row["note"] else ""
