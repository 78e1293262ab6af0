"""`harness rescore`"""

from argparse import ArgumentParser, Namespace
from functools import cache
from pathlib import Path

from harness.datasets import load_dataset
from harness.errors import HarnessError, InputError, summed_up
from harness.reporting.changes import changes
from harness.reporting.leaderboard import write_leaderboard
from harness.reporting.terminal import plain, show
from harness.runs.rescoring import rescore
from harness.runs.results import find_run, read_runs


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("runs", nargs="*", metavar="RUN", help="(default: every run)")
    parser.add_argument("--dataset", help="where the named runs' dataset is, if it has moved")
    parser.add_argument("--results", type=Path, default=Path("results"), metavar="DIR")


def execute(args: Namespace) -> int:
    if args.dataset and not args.runs:
        raise InputError("--dataset says where a run's data has moved. Name the runs too.")
    runs = [find_run(args.results, name) for name in args.runs] or read_runs(args.results)
    if not runs:
        raise InputError(f"{args.results}: no runs here. --results names another folder.")
    load, failures = cache(load_dataset), {}
    try:
        for run in runs:
            try:
                found = rescore(run, load(args.dataset or run.info.source), args.results)
            except HarnessError as error:
                failures[run.name] = error
                continue
            show(plain(run.name, "bold"))
            show(*(plain(f"  {line}") for line in changes(run, found.after)))
            show(*(plain(f"  {caveat}", "yellow") for caveat in found.caveats))
    finally:
        write_leaderboard(args.results)
    if failures:
        lines = (f"{name} was not rescored. {error}" for name, error in failures.items())
        raise summed_up(failures.values(), "\n".join(lines))
    return 0
