"""One league of the leaderboard as a table for a terminal."""

from collections.abc import Sequence

from rich.text import Text

from harness.reporting.labels import describe, marked, shared, short_hash, varying
from harness.reporting.leaderboard import Row
from harness.reporting.marks import Marks
from harness.reporting.terminal import new_table, plain, show, with_interval, with_sd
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
from harness.scoring import METRICS


def print_terminal(
    rows: Sequence[Row], sorted_by: str, chosen: Sequence[str], marks: Marks | None
) -> None:
    """Unless columns are `chosen`, it shows every score, and the counts under each row's label."""
    keys, notes = varying(rows), note_numbers(rows)
    measured = rows[0]["source"] == "measured"
    unanswered = ["unanswered"] if any(row["unanswered"] for row in rows) else []
    columns = chosen or [*metrics_in(rows), *unanswered]
    headings = list(map(narrow_heading, columns))
    table = new_table([""], [*headings, "Run"] if measured else headings)
    for block in blocks(rows):
        for row in block:
            cells = [
                terminal_cell(row, column, shows_spread=bool(chosen) or column == sorted_by)
                + (marks.arrow(row, column) if marks else "")
                for column in columns
            ]
            if measured:
                cells.append(plain(short_hash(row["run"])))
            label = f"{marked(describe(row, keys), row)} {notes.get(row['note'], '')}".strip()
            counts = ", ".join(
                f"{heading(key).lower()} {figure(row, key)}"
                for key in counts_in([row])
                if key not in columns
            )
            lines = filter(None, [plain(label), plain(counts, "yellow")])
            table.add_row(Text("\n").join(lines), *cells)
        table.add_section()
    show(Text(), plain(title(rows), "bold"), plain(shared(rows), "dim"), table)
    remarks = footnotes(rows, list(dict.fromkeys([*columns, *counts_in(rows)])))
    if marks:
        remarks += marks.explained(rows)
    show(*(plain(remark, "dim") for remark in remarks))


def narrow_heading(column: str) -> str:
    return "Unans." if column == "unanswered" else heading(column)


def terminal_cell(row: Row, column: str, shows_spread: bool) -> Text:
    if shows_spread and column in METRICS:
        if f"{column}_sd" in row:
            return with_sd(row[column], row[f"{column}_sd"])
        if row[f"{column}_low"] is not None:
            return with_interval(row[column], (row[f"{column}_low"], row[f"{column}_high"]))
    return Text(figure(row, column))
