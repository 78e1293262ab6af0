"""`harness leaderboard`: filter, sort and print the rows."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from rich.text import Text

from harness.errors import InputError
from harness.reporting import tables
from harness.reporting.leaderboard import (
    Row,
    leaderboard_rows,
    leagues,
    ranked,
    rebuild_leaderboard,
)
from harness.reporting.terminal import LEGEND, plain, show
from harness.runs.folder import SUBSETS
from harness.runs.results import read_runs
from harness.scoring import METRICS

WHOLE = ("dataset", "split", "source", "subset")
IN_PART = ("model", "method", "strategy", "template", "variant")
FOR_PAPERS = {"markdown": tables.markdown, "latex": tables.latex}


def add_arguments(parser: ArgumentParser) -> None:
    filters = parser.add_argument_group("filters", "Repeat a flag to allow several values.")
    filters.add_argument("--dataset", action="append", metavar="NAME")
    filters.add_argument("--split", action="append", metavar="NAME")
    filters.add_argument("--source", action="append", choices=("measured", "published"))
    filters.add_argument("--subset", action="append", choices=SUBSETS, help="default: all")
    for column in IN_PART:
        filters.add_argument(f"--{column}", action="append", metavar="TEXT", help="any part of it")
    parser.add_argument("--sort", choices=METRICS, default="macro_f1", help="default: macro_f1")
    parser.add_argument("--format", choices=("terminal", *FOR_PAPERS), default="terminal")
    parser.add_argument(
        "--intervals", action="store_true", help="add 95%% intervals to Markdown and LaTeX"
    )
    parser.add_argument("--results", type=Path, default=Path("results"), metavar="DIR")


def execute(args: Namespace) -> int:
    if os.access(args.results / "runs", os.W_OK):  # run folders may have come or gone
        rows = rebuild_leaderboard(args.results)
    else:
        rows = leaderboard_rows(read_runs(args.results))
    has_runs = any(row["source"] == "measured" for row in rows)
    if not has_runs and not args.dataset and "published" not in (args.source or ()):
        raise InputError(
            f"{args.results}: no runs here with scores. `harness run` makes some, --results names "
            "another folder, and --source published prints the papers' figures."
        )
    found = leagues(ranked(_filtered(rows, args), args.sort))
    if args.format in FOR_PAPERS:
        print("\n\n".join(FOR_PAPERS[args.format](league, args.intervals) for league in found))
        return 0
    for league in found:
        tables.print_terminal(league, args.sort)
    show(Text(), plain(LEGEND, "dim"))
    return 0


def _filtered(rows: list[Row], args: Namespace) -> list[Row]:
    if not args.dataset and args.source != ["published"]:
        run_on = {row["dataset"] for row in rows if row["source"] == "measured"}
        rows = [row for row in rows if row["dataset"] in run_on] or rows
    filters = vars(args) | {"subset": args.subset or ["all"]}
    for column in (*WHOLE, *IN_PART):
        if wanted := filters[column]:
            kept = [row for row in rows if any(_fits(row, column, text) for text in wanted)]
            if not kept:
                present = ", ".join(sorted({row[column] for row in rows} - {""})) or "nothing"
                raise InputError(
                    f"No row fits --{column} {' or '.join(wanted)}. The rows left have: {present}."
                )
            rows = kept
    return rows


def _fits(row: Row, column: str, text: str) -> bool:
    return text.casefold() in row[column].casefold() if column in IN_PART else text == row[column]
