"""`harness report`: write the HTML report."""

import webbrowser
from argparse import ArgumentParser, Namespace
from pathlib import Path

from harness.reporting.report import write_report, write_scores_only
from harness.reporting.terminal import plain, show


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--open", action="store_true", help="open the report in a browser")
    parser.add_argument(
        "--scores-only",
        type=Path,
        metavar="FILE.html",
        help="write one file to send, with no case, name, reply or setting",
    )
    parser.add_argument("--results", type=Path, default=Path("results"), metavar="DIR")


def execute(args: Namespace) -> int:
    if args.scores_only:
        report = write_scores_only(args.results, args.scores_only)
    else:
        report = write_report(args.results)
    show(*(plain(gap, "yellow") for gap in report.gaps), plain(f"Report: {report.page}"))
    if args.open:
        webbrowser.open(report.page.resolve().as_uri())
    return 0
