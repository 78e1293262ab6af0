"""`harness compare`: test whether two runs really differ."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from rich.table import Table
from rich.text import Text

from harness.reporting.comparison import compare_runs
from harness.reporting.labels import describe, labels_of, marked
from harness.reporting.terminal import HEADINGS, counted, new_table, plain, show, with_interval
from harness.runs.folder import SUBSETS
from harness.runs.results import find_run
from harness.scoring.paired import Comparison

SHOWN = 8
SIGNIFICANT = 0.05
CAUTION = "Paired by case. Each p-value stands alone, uncorrected for the others."


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("a", metavar="A", help="a run's name, a unique part of it, or its folder")
    parser.add_argument("b", metavar="B", help="the run to hold against A")
    parser.add_argument("--subset", choices=SUBSETS, default="all")
    parser.add_argument("--dataset", help="where the runs' dataset is, if it has moved")
    parser.add_argument("--json", action="store_true", help="print everything, for scripts")
    parser.add_argument("--results", type=Path, default=Path("results"), metavar="DIR")


def execute(args: Namespace) -> int:
    a, b = find_run(args.results, args.a), find_run(args.results, args.b)
    comparison = compare_runs(a, b, args.subset, args.dataset)
    labels = labels_of([a, b])
    if args.json:
        record = {"a": a.name, "b": b.name, "subset": args.subset, **asdict(comparison)}
        record["labels"] = dict(zip("ab", labels, strict=True))
        print(json.dumps(record, ensure_ascii=False, indent=2))
        return 0
    cases = f"{a.info.dataset} {a.info.split}, {args.subset}: {counted(comparison.cases, 'case')}"
    for letter, run, label in zip("AB", (a, b), labels, strict=True):
        show(plain(f"{letter}  {run.name}"), plain(f"   {marked(describe(label), label)}"))
    show(Text(), plain(cases, "bold"))
    show(_metrics_table(comparison), plain(CAUTION, "dim"), Text())
    for verb, ids in (("won", comparison.won), ("lost", comparison.lost)):
        listed = ", ".join(ids[:SHOWN]) + (", ..." if len(ids) > SHOWN else "")
        show(plain(f"B {verb} {counted(len(ids), 'case')}{': ' if ids else ''}{listed}"))
    if comparison.charges:
        show(Text(), _charges_table(comparison))
    return 0


def _metrics_table(comparison: Comparison) -> Table:
    table = new_table(
        ["Metric"],
        ["A", "B", "B - A [95% interval]", "p", f"At p < {SIGNIFICANT}"],
    )
    for metric, one in comparison.metrics.items():
        better = Text("B is better", "green") if one.difference > 0 else Text("B is worse", "red")
        table.add_row(
            HEADINGS[metric],
            f"{one.a:.2f}",
            f"{one.b:.2f}",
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
