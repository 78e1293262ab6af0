"""One league of the leaderboard as a table for a terminal, Markdown or LaTeX."""

import re
from collections.abc import Callable, Sequence
from itertools import chain, groupby, islice

from rich.text import Text

from harness.progress import printable
from harness.reporting.labels import describe, marked, shared, short_hash, varying
from harness.reporting.leaderboard import FAILURES, Row
from harness.reporting.standing import explained
from harness.reporting.terminal import (
    HEADINGS,
    counted,
    new_table,
    plain,
    show,
    with_interval,
)
from harness.scoring import METRICS

OF_WHOLE_RUN = ("shortened", "replaced", "restated", "guessed", "placeholder")
SHARES = ("escalated", "shortlist_recall")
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
    headings = [HEADINGS[metric] for metric in metrics]
    if unanswered:
        headings.append("Unans.")
    table = new_table([""], [*headings, "Run"] if measured else headings)
    for block in _blocks(rows):
        for row in block:
            cells = [
                with_interval(row[metric], (row[f"{metric}_low"], row[f"{metric}_high"]))
                if measured and metric == sorted_by
                else Text(_number(row[metric]))
                for metric in metrics
            ]
            if unanswered:
                cells.append(Text(str(row["unanswered"])))
            if measured:
                cells.append(plain(short_hash(row["run"])))
            label = plain(marked(describe(row, keys), row) + _mark(row, notes))
            counts = ", ".join(
                f"{_heading(key).lower()} {_count(row, key)}" for key in _counts([row])
            )
            table.add_row(Text("\n").join(filter(None, [label, plain(counts, "yellow")])), *cells)
        table.add_section()
    show(Text(), plain(title(rows), "bold"), plain(shared(rows), "dim"), table)
    show(*(plain(note, "dim") for note in _footnotes(rows)))


def markdown(rows: Sequence[Row], intervals: bool) -> str:
    def escape(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", printable(text))

    labels, (head, *body) = _grid(rows, intervals, escape, "**{}**", "{} [{}, {}]")
    rule = ["---" if column < labels else "---:" for column in range(len(head))]
    table = "\n".join(f"| {' | '.join(cells)} |" for cells in (head, rule, *body))
    return "\n\n".join([f"**{escape(_caption(rows))}**", table, *map(escape, _footnotes(rows))])


def latex(rows: Sequence[Row], intervals: bool) -> str:
    def escape(text: str) -> str:
        return printable(text).translate(LATEX_ESCAPES)

    labels, grid = _grid(rows, intervals, escape, r"\textbf{{{}}}", r"{} {{\scriptsize [{}, {}]}}")
    head, *body = (" & ".join(cells) + r" \\" for cells in grid)
    caption = " ".join([f"{_caption(rows)}.", *_footnotes(rows)])
    lines_left = iter(body)
    blocks = [[r"\midrule", *islice(lines_left, len(block))] for block in _blocks(rows)]
    columns = "l" * labels + "r" * (len(grid[0]) - labels)
    lines = [
        *(r"\begin{table}", r"\centering", rf"\caption{{{escape(caption)}}}"),
        *(rf"\begin{{tabular}}{{{columns}}}", r"\toprule", head, *chain(*blocks)),
        *(r"\bottomrule", r"\end{tabular}", r"\end{table}"),
    ]
    return "\n".join(lines)


def _grid(
    rows: Sequence[Row], intervals: bool, escape: Callable[[str], str], bold: str, ranged: str
) -> tuple[int, list[list[str]]]:
    """How many columns are labels, and the cells, headings first. The best standard one is bold."""
    metrics, notes = _metrics(rows), _notes(rows)
    keys = [key for key in varying(rows) if key != "model"]
    if any(row["standing"] for row in rows):
        keys.append("standing")
    counts = _counts(rows)
    if any(row["unanswered"] for row in rows):
        counts.insert(0, "unanswered")
    standard = [row for row in rows if not row["standing"]]
    best = {metric: max((row[metric] or 0 for row in standard), default=0) for metric in metrics}
    scores = [HEADINGS[metric] for metric in metrics]
    grid = [["Model", *map(_heading, keys), *scores, *map(_heading, counts)]]
    for row in rows:
        cells = [escape(row["model"] + _mark(row, notes))]
        cells += [escape("" if row[key] is None else str(row[key])) for key in keys]
        for metric in metrics:
            cell, low, high = (_number(row[metric + end]) for end in ("", "_low", "_high"))
            if len(standard) > 1 and not row["standing"] and row[metric] == best[metric]:
                cell = bold.format(cell)
            cells.append(ranged.format(cell, low, high) if intervals and low else cell)
        grid.append([*cells, *(escape(_count(row, key)) for key in counts)])
    return 1 + len(keys), grid


def _blocks(rows: Sequence[Row]) -> list[list[Row]]:
    return [list(block) for _, block in groupby(rows, lambda row: row["standing"])]


def _counts(rows: Sequence[Row]) -> list[str]:
    """The counts and shares that any of these rows has. A share of 0% says something too."""
    counts = [key for key in (*FAILURES, *OF_WHOLE_RUN) if any(row[key] for row in rows)]
    return counts + [key for key in SHARES if any(row[key] is not None for row in rows)]


def _count(row: Row, key: str) -> str:
    if row[key] is None:
        return ""
    return f"{row[key]:.1f}%" if key in SHARES else f"{row[key]:,}"


def _heading(key: str) -> str:
    return key.replace("_", " ").capitalize()


def _footnotes(rows: Sequence[Row]) -> list[str]:
    standings = dict.fromkeys(row["standing"] for row in rows if row["standing"])
    lines = [*_notes(rows).values(), *map(explained, standings)]
    of_run = [_heading(key).lower() for key in _counts(rows) if key not in FAILURES]
    if of_run and rows[0]["subset"] != "all":
        lines.append(f"For the whole run, not this subset: {', '.join(of_run)}.")
    return lines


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
