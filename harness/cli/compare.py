"""`harness compare`: test whether two runs, or two seed groups, really differ."""

import math
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from rich.table import Table
from rich.text import Text

from harness.errors import InputError
from harness.progress import note
from harness.reporting.comparison import SIGNIFICANT, compare_runs
from harness.reporting.gold import Gold
from harness.reporting.labels import describe, marked
from harness.reporting.seeds import Group, find_group
from harness.reporting.terminal import (
    HEADINGS,
    counted,
    new_table,
    plain,
    print_json,
    show,
    with_interval,
    with_sd,
)
from harness.scoring import METRICS
from harness.scoring.paired import Comparison

SHOWN = 8
WORSE = 3
CAUTION = "Paired by case. Each p-value stands alone, uncorrected for the others."
OF_GROUPS = "± is the standard deviation over seeds. The intervals and p-values allow for it."


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "a", metavar="A", help="a run or a seed group: its name, a unique part of it, or its folder"
    )
    parser.add_argument("b", metavar="B", help="the run or group to hold against A")
    parser.add_argument(
        "--subset", default="all", metavar="NAME", help="all, easy, hard or COLUMN=VALUE"
    )
    parser.add_argument(
        "--fail-if-worse",
        choices=METRICS,
        action="append",
        default=[],
        help=f"exit with status {WORSE} if B scores below A; repeatable",
    )
    parser.add_argument(
        "--margin", type=float, metavar="POINTS", help="how far below is allowed (default: 0)"
    )
    parser.add_argument("--dataset", help="where the runs' dataset is, if it has moved")
    parser.add_argument("--json", action="store_true", help="print everything, for scripts")
    parser.add_argument("--results", type=Path, default=Path("results"), metavar="DIR")


def execute(args: Namespace) -> int:
    if args.margin is not None and not (args.fail_if_worse and 0 <= args.margin < math.inf):
        raise InputError(
            "--margin is 0 or more percentage points, as in --fail-if-worse macro_f1 --margin 1.5."
        )
    a, b = find_group(args.results, args.a), find_group(args.results, args.b)
    comparison = compare_runs(a.runs, b.runs, args.subset, Gold(args.dataset))
    margin = args.margin or 0
    falls = {name: -comparison.metrics[name].difference for name in args.fail_if_worse}
    failed = [name for name, fall in falls.items() if fall > margin]
    if args.json:
        print_json(
            {"a": a.name, "b": b.name, "subset": args.subset, **asdict(comparison)}
            | {"labels": {"a": a.label, "b": b.label}, "failed": failed}
            | {"runs": {"a": [run.name for run in a.runs], "b": [run.name for run in b.runs]}}
        )
    else:
        _print(a, b, args.subset, comparison)
    for name, fall in falls.items():
        verdict = "Failed" if name in failed else "Passed"
        note(f"{verdict}: B - A is {0 - fall:+.2f} in {name}, with a margin of {margin:g}.")
    return WORSE if failed else 0


def _print(a: Group, b: Group, subset: str, comparison: Comparison) -> None:
    for letter, group in zip("AB", (a, b), strict=True):
        label = marked(describe(group.label), group.label)
        show(plain(f"{letter}  {group.name}"), plain(f"   {label}"))
    info = a.runs[0].info
    cases = f"{info.dataset} {info.split}, {subset}: {counted(comparison.cases, 'case')}"
    show(Text(), plain(cases, "bold"), _metrics_table(comparison), plain(CAUTION, "dim"))
    if len(a.runs) > 1 or len(b.runs) > 1:
        show(plain(OF_GROUPS, "dim"))
    show(Text())
    for verb, ids in (("won", comparison.won), ("lost", comparison.lost)):
        listed = ", ".join(ids[:SHOWN]) + (", ..." if len(ids) > SHOWN else "")
        show(plain(f"B {verb} {counted(len(ids), 'case')}{': ' if ids else ''}{listed}"))
    if comparison.charges:
        show(Text(), _charges_table(comparison))


def _score(mean: float, sd: float | None) -> Text:
    return Text(f"{mean:.2f}") if sd is None else with_sd(mean, sd, ".2f")


def _metrics_table(comparison: Comparison) -> Table:
    table = new_table(
        ["Metric"],
        ["A", "B", "B - A [95% interval]", "p", f"At p < {SIGNIFICANT}"],
    )
    for metric, one in comparison.metrics.items():
        better = Text("B is better", "green") if one.difference > 0 else Text("B is worse", "red")
        table.add_row(
            HEADINGS[metric],
            _score(one.a, one.sd_a),
            _score(one.b, one.sd_b),
            with_interval(one.difference, one.interval, "+.2f"),
            f"{one.p_value:.3f}" if one.p_value >= 0.001 else "<0.001",
            better if one.p_value < SIGNIFICANT else Text("no clear difference", "dim"),
        )
    return table


def _charges_table(comparison: Comparison) -> Table:
    table = new_table(["Charges that moved most"], ["Defendants", "F1 of A", "F1 of B", "B - A"])
    for one in comparison.charges[:SHOWN]:
        scores = (f"{one.f1_a:.1f}", f"{one.f1_b:.1f}", f"{one.f1_b - one.f1_a:+.1f}")
        table.add_row(plain(one.charge), f"{one.support:,}", *scores)
    return table
