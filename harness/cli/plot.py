"""`harness plot`: write one of the report's charts as a figure."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from harness.errors import InputError
from harness.reporting.charts.confusion import Matrix, confusion_spec
from harness.reporting.charts.figure import FORMATS, write_figure
from harness.reporting.charts.leagues import LeagueCharts
from harness.reporting.charts.panel import TITLES, Panel
from harness.reporting.labels import describe, labels_of, marked
from harness.reporting.leaderboard import Row, leaderboard_rows, leagues
from harness.reporting.terminal import counted, plain, show
from harness.runs.folder import SUBSETS
from harness.runs.results import find_run, read_runs

CHARTS = {
    "curves": "score against the number of demonstrations",
    "cost": "score against the cost of 1,000 cases",
    "confusion": "one run's confusion matrix",
}
NEEDS = {
    "curves": "A curve needs one model at two numbers of demonstrations, as in llm-fewshot.",
    "cost": "A run has a cost only if `harness run` was given its model's --price.",
}


def add_arguments(parser: ArgumentParser) -> None:
    charts = parser.add_subparsers(required=True, dest="chart", metavar="CHART")
    for name, summary in CHARTS.items():
        chart = charts.add_parser(name, help=summary, description=summary)
        chart.add_argument(
            "--out", type=Path, required=True, metavar="FILE", help=", ".join(FORMATS)
        )
        if name == "confusion":
            chart.add_argument("run", metavar="RUN", help="its name, a unique part, or its folder")
        else:
            chart.add_argument("--dataset", metavar="NAME", help="needed if there are several")
            chart.add_argument("--split", metavar="NAME", help="needed if there are several")
            chart.add_argument("--subset", choices=SUBSETS, default="all")
            chart.add_argument("--metric", choices=TITLES, default="macro_f1")
            chart.add_argument(
                "--model", action="append", metavar="TEXT", help="any part of it; repeatable"
            )
        chart.add_argument("--fonts", type=Path, metavar="DIR", help="a folder of further fonts")
        chart.add_argument("--results", type=Path, default=Path("results"), metavar="DIR")


def execute(args: Namespace) -> int:
    if args.out.suffix.lower() not in FORMATS:
        raise InputError(f"--out {args.out}: the name must end in one of {', '.join(FORMATS)}.")
    if args.fonts and not args.fonts.is_dir():
        raise InputError(f"--fonts {args.fonts}: give the folder that holds the font files.")
    panels = [_confusion(args)] if args.chart == "confusion" else _league_panels(args)
    write_figure(panels, args.out, args.fonts)
    show(plain(f"Figure: {args.out}"))
    return 0


def _confusion(args: Namespace) -> Panel:
    run = find_run(args.results, args.run)
    if not run.metrics:
        raise InputError(f"{run.name}: its cases have no labels, so it has no confusions.")
    [label] = labels_of([run])
    cases = (
        f"{run.info.dataset} {run.info.split}, {counted(run.metrics.subsets['all'].cases, 'case')}"
    )
    return Panel(
        marked(describe(label), label), cases, confusion_spec(), Matrix(run.metrics).marks()
    )


def _league_panels(args: Namespace) -> list[Panel]:
    runs = read_runs(args.results)
    rows = leaderboard_rows(runs)
    charts, measured = LeagueCharts(runs, rows), [r for r in rows if r["source"] == "measured"]
    found: dict[str, list[Panel]] = {}
    for league in leagues(row for row in measured if _is_wanted(row, args)):
        first = league[0]
        cases = (
            f"{first['dataset']} {first['split']}, {args.subset}: {counted(first['cases'], 'case')}"
        )
        for panel in charts.panels(args.chart, league, args.metric):
            subtitle = ". ".join(filter(None, [cases, panel.subtitle]))
            flags = f"--dataset {first['dataset']} --split {first['split']}"
            found.setdefault(flags, []).append(replace(panel, subtitle=subtitle))
    if not found:
        present = sorted({f"{row['dataset']} {row['split']}" for row in measured})
        raise InputError(
            f"{args.results}: nothing to draw among the runs chosen. {NEEDS[args.chart]} "
            f"There are runs on: {', '.join(present) or 'nothing'}."
        )
    if len(found) > 1:
        raise InputError("\n  ".join(["Several sets of cases have such runs. Add one of:", *found]))
    [panels] = found.values()
    return panels


def _is_wanted(row: Row, args: Namespace) -> bool:
    if any(vars(args)[key] not in (None, row[key]) for key in ("dataset", "split", "subset")):
        return False
    is_yardstick = args.chart == "curves" and row["method"] == "trained"
    texts = args.model or [""]
    return is_yardstick or any(text.casefold() in row["model"].casefold() for text in texts)
