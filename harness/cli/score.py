"""`harness score`"""

import argparse
from pathlib import Path

from harness.cli.flags import add_flags, given
from harness.runs.settings import RunSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", type=Path, metavar="FILE", help="replies or predictions, by case id"
    )
    parser.add_argument("--dataset", required=True, help="a dataset's name or path")
    parser.add_argument("--name", required=True, help="the model's name on the leaderboard")
    parser.add_argument("--credit", help="who made these answers, for the row's note")
    add_flags(parser, RunSettings, only=("split", "limit", "results"))


def execute(args: argparse.Namespace) -> int:
    from harness.reporting.leaderboard import print_runs, write_leaderboard
    from harness.runs.answers import score_file
    from harness.runs.benchmark import Benchmark

    settings = RunSettings.parse(given(args, RunSettings))
    run = score_file(Benchmark(settings), args.file, args.name, args.credit)
    path = write_leaderboard(settings.results)
    print_runs([run])
    print(f"\nLeaderboard: {path}")
    return 0
