"""`harness rerun`"""

import argparse

from harness.cli.flags import add_flags, given
from harness.cli.run import add_json_flag, carry_out
from harness.progress import note
from harness.reporting.changes import changes
from harness.runs.repeating import CHANGEABLE, plan_again
from harness.runs.results import find_run
from harness.runs.settings import RunSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="its name, a unique part of it, or its folder")
    add_flags(parser, RunSettings, only=(*CHANGEABLE, "dry_run"), computed_defaults=True)
    add_json_flag(parser)


def execute(args: argparse.Namespace) -> int:
    flags = given(args, RunSettings)
    before = find_run(RunSettings.parse(flags).results, args.run)
    for after in carry_out(plan_again(before, flags), args.json):
        note("\n  ".join([f"Against {before.name}:", *changes(before, after)]))
    return 0
