"""`harness leaderboard`: filter, sort and print the rows."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path

from rich.text import Text

from harness.errors import InputError
from harness.progress import note
from harness.reporting import markup
from harness.reporting.gold import Gold
from harness.reporting.grid import make_grid
from harness.reporting.leaderboard import (
    FIGURES,
    Row,
    leaderboard_rows,
    league,
    leagues,
    pooled,
    ranked,
    rebuild_leaderboard,
    scored_rows,
)
from harness.reporting.marks import Marks
from harness.reporting.seeds import find_group
from harness.reporting.tables import print_terminal
from harness.reporting.terminal import LEGEND, plain, print_json, show
from harness.runs.folder import SUBSETS, Run, read_run
from harness.runs.results import read_runs
from harness.scoring import METRICS

WHOLE = ("dataset", "split", "source")
IN_PART = ("model", "method", "strategy", "template", "variant")
FOR_PAPERS = {"markdown": markup.markdown, "latex": markup.latex}


def add_arguments(parser: ArgumentParser) -> None:
    filters = parser.add_argument_group("filters", "Repeat a flag to allow several values.")
    filters.add_argument("--dataset", action="append", metavar="NAME")
    filters.add_argument("--split", action="append", metavar="NAME")
    filters.add_argument("--source", action="append", choices=("measured", "published"))
    filters.add_argument(
        "--subset",
        action="append",
        metavar="NAME",
        help="all (the default), easy or hard; side by side in Markdown and LaTeX",
    )
    for column in IN_PART:
        filters.add_argument(f"--{column}", action="append", metavar="TEXT", help="any part of it")
    parser.add_argument("--by", metavar="COLUMN", help="score each value of a column of your cases")
    parser.add_argument("--sort", choices=METRICS, default="macro_f1", help="default: macro_f1")
    parser.add_argument(
        "--column",
        action="append",
        choices=FIGURES,
        metavar="NAME",
        help=f"show only this figure; repeatable: {', '.join(FIGURES)}",
    )
    parser.add_argument("--against", metavar="RUN", help="mark scores that differ from this run's")
    parser.add_argument("--each-seed", action="store_true", help="give each seed its own line")
    parser.add_argument("--format", choices=("terminal", *FOR_PAPERS), default="terminal")
    parser.add_argument(
        "--intervals", action="store_true", help="add 95%% intervals to Markdown and LaTeX"
    )
    parser.add_argument("--json", action="store_true", help="print each run's rows, for scripts")
    parser.add_argument("--results", type=Path, default=Path("results"), metavar="DIR")


def execute(args: Namespace) -> int:
    if args.json and (args.against or args.column or args.format != "terminal"):
        raise InputError("--json prints whole rows. Drop --against, --column and --format.")
    rows, gold = _filtered(_all_rows(args), args), Gold()
    names = {row["run"] for row in rows if row["source"] == "measured"}
    needed = sorted(names) if args.by or args.against else []
    runs = {name: read_run(args.results / "runs" / name) for name in needed}
    if args.by:
        rows = _broken_down(rows, runs, args.by, gold)
    if args.subset or not args.by:
        rows = _kept(rows, "subset", args.subset or ["all"])
    if args.json:
        print_json(ranked(rows, args.sort))
        return 0
    rows = ranked(rows if args.each_seed else pooled(rows), args.sort)
    baseline = find_group(args.results, args.against) if args.against else None
    _print(leagues(rows), args, Marks(baseline, rows, runs, gold) if baseline else None)
    return 0


def _print(found: list[list[Row]], args: Namespace, marks: Marks | None) -> None:
    columns = list(dict.fromkeys(args.column or ()))
    if args.format == "terminal":
        for rows in found:
            print_terminal(rows, args.sort, columns, marks)
        show(Text(), plain(LEGEND, "dim"))
        return
    tables = []
    for _, same_cases in groupby(found, lambda rows: league(rows[0])[0]):
        subsets = list(same_cases)
        if args.subset:
            subsets.sort(key=lambda rows: args.subset.index(rows[0]["subset"]))
        tables.append(FOR_PAPERS[args.format](make_grid(subsets, columns, args.intervals, marks)))
    print("\n\n".join(tables))


def _all_rows(args: Namespace) -> list[Row]:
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
    return rows


def _broken_down(rows: list[Row], runs: Mapping[str, Run], column: str, gold: Gold) -> list[Row]:
    """A run that cannot be broken down is left out, with the reason."""
    found: list[Row] = []
    reasons: dict[str, None] = {}
    for row in (row for row in rows if row["run"] in runs and row["subset"] == "all"):
        try:
            found += scored_rows(gold.broken_down(runs[row["run"]], column), row)
        except InputError as error:
            reasons.setdefault(str(error))
    if not found:
        raise InputError("\n".join(reasons) or "--by needs runs, not published rows.")
    for reason in reasons:
        note(f"Leaving out some runs. {reason}")
    return found


def _filtered(rows: list[Row], args: Namespace) -> list[Row]:
    if not args.dataset and args.source != ["published"]:
        run_on = {row["dataset"] for row in rows if row["source"] == "measured"}
        rows = [row for row in rows if row["dataset"] in run_on] or rows
    for column in (*WHOLE, *IN_PART):
        if wanted := getattr(args, column):
            rows = _kept(rows, column, wanted)
    return rows


def _kept(rows: list[Row], column: str, wanted: Sequence[str]) -> list[Row]:
    kept = [row for row in rows if any(_fits(row, column, text) for text in wanted)]
    present = sorted({row[column] for row in rows} - {""})
    misspelt = column == "subset" and set(wanted) - {*present, *SUBSETS}
    if misspelt or not kept:
        raise InputError(
            f"No row fits --{column} {' or '.join(misspelt or wanted)}. The rows left have: "
            f"{', '.join(present) or 'nothing'}."
        )
    return kept


def _fits(row: Row, column: str, text: str) -> bool:
    return text.casefold() in row[column].casefold() if column in IN_PART else text == row[column]
