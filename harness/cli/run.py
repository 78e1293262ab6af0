"""`harness run`"""

import argparse
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from harness.cli.flags import add_flags, given
from harness.reporting.terminal import print_json
from harness.runs.folder import Run
from harness.runs.plan import Plan, make_plan
from harness.runs.settings import RunSettings

REAL_BENCHMARK = "harness run --suite llm-fewshot --dataset mud --model openai/MODEL"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--suite", help="llm-fewshot, trained, or a TOML file of these settings")
    add_flags(parser, RunSettings)
    add_json_flag(parser)


def add_json_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the new rows, for scripts")


def execute(args: argparse.Namespace) -> int:
    plan = make_plan(args.suite, given(args, RunSettings))
    carry_out(plan, args.json)
    if plan.settings.dataset == "demo" and not (plan.settings.dry_run or args.json):
        print(f"This was a demo on invented cases. For a real benchmark:\n  {REAL_BENCHMARK}")
    return 0


def carry_out(plan: Plan, as_json: bool) -> list[Run]:
    from harness.reporting.estimates import print_estimates
    from harness.runs.running import Evaluation

    evaluation = Evaluation(plan)
    if plan.settings.dry_run:
        estimates = evaluation.estimates()
        if as_json:
            print_json(list(map(asdict, estimates)))
        else:
            print_estimates(estimates)
        evaluation.raise_failures()
        return []
    runs = []
    try:
        for run in evaluation.runs():
            runs.append(run)
    finally:  # what finished before Ctrl-C still gets its row
        publish(runs, plan.settings.results, as_json)
    evaluation.raise_failures()
    return runs


def publish(runs: Sequence[Run], results: Path, as_json: bool) -> None:
    from harness.reporting.closing import print_runs
    from harness.reporting.leaderboard import measured_rows, write_leaderboard

    path = write_leaderboard(results) if runs else None
    if as_json:
        print_json(measured_rows(runs))
    elif runs:
        print_runs(runs)
        print(f"\nLeaderboard: {path}")
