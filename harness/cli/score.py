"""`harness score`"""

import argparse
from dataclasses import replace
from pathlib import Path

from harness.cli.flags import add_flags, given
from harness.cli.run import add_json_flag, carry_out
from harness.runs.plan import make_plan
from harness.runs.settings import RunSettings

FLAGS = (
    "split", "limit", "results", "reader", "base_url", "api_key_env", "concurrency", "timeout",
    "temperature", "device", "dtype", "dry_run", "fresh", "price", "max_cost", "batch",
)  # fmt: skip


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", type=Path, metavar="FILE", help="replies or predictions, by case id"
    )
    parser.add_argument("--dataset", required=True, help="a dataset's name or path")
    parser.add_argument("--name", required=True, help="the model's name on the leaderboard")
    parser.add_argument("--credit", help="who made these answers, for the row's note")
    add_flags(parser, RunSettings, only=FLAGS)
    add_json_flag(parser)


def execute(args: argparse.Namespace) -> int:
    plan = make_plan(None, given(args, RunSettings) | {"model": f"file/{args.file}"})
    carry_out(replace(plan, name=args.name, credit=args.credit), args.json)
    return 0
