"""`harness data suspects`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from harness.datasets import load_dataset
from harness.datasets.sheets import check_sheet, write_sheet
from harness.reporting.suspects import DOUBT, suspects_of
from harness.reporting.terminal import counted, plain, show


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", metavar="DATASET", help="a dataset's name or path")
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("suspects.xlsx"),
        metavar="FILE",
        help=".xlsx, .csv or .jsonl (default: %(default)s)",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace that file")
    parser.add_argument("--run", action="append", default=[], help="ask only this; repeatable")
    parser.add_argument(
        "--above",
        type=float,
        default=DOUBT,
        metavar="P",
        help="the least doubt, from 0 to 1 (default: %(default)s)",
    )
    parser.add_argument("--results", type=Path, default=Path("results"), metavar="DIR")


def execute(args: Namespace) -> None:
    check_sheet(args.out, args.overwrite)
    found = suspects_of(load_dataset(args.dataset), args.results, args.run, args.above)
    show(*(plain(f"{split}: asked {', '.join(names)}") for split, names in found.models.items()))
    if not found.rows:
        show(plain(f"No label has a doubt above {args.above:g}, so nothing was written."))
        return
    write_sheet(args.out, found.rows)
    show(
        plain(f"Wrote {counted(len(found.rows), 'label')} to {args.out}, the most doubtful first."),
        plain("Models share mistakes: read each case, mend the data, then run `harness rescore`."),
    )
