"""`harness run`"""

import argparse

from harness.cli.flags import add_flags, given
from harness.runs.plan import Plan, make_plan
from harness.runs.settings import RunSettings

REAL_BENCHMARK = "harness run --suite llm-fewshot --dataset mud --model openai/MODEL"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--suite", help="llm-fewshot, trained, or a TOML file of these settings")
    add_flags(parser, RunSettings)


def execute(args: argparse.Namespace) -> int:
    plan = make_plan(args.suite, given(args, RunSettings))
    carry_out(plan)
    if plan.settings.dataset == "demo" and not plan.settings.dry_run:
        print(f"This was a demo on invented cases. For a real benchmark:\n  {REAL_BENCHMARK}")
    return 0


def carry_out(plan: Plan) -> None:
    from harness.reporting.estimates import print_estimates
    from harness.reporting.leaderboard import print_runs, write_leaderboard
    from harness.runs.running import Evaluation

    evaluation = Evaluation(plan)
    if plan.settings.dry_run:
        print_estimates(evaluation.estimates())
        evaluation.raise_failures()
        return
    runs = []
    try:
        for run in evaluation.runs():
            runs.append(run)
    finally:  # what finished before Ctrl-C still gets its row
        if runs:
            path = write_leaderboard(plan.settings.results)
            print_runs(runs)
            print(f"\nLeaderboard: {path}")
    evaluation.raise_failures()
