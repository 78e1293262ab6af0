"""`harness data`: list, check, split and write datasets, and find doubtful labels."""

import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from rich.table import Table

from harness.cases import Dataset
from harness.cli import suspects, write
from harness.datasets import load_dataset
from harness.datasets.checks import SplitCheck, check_splits, order_leak
from harness.datasets.division import divide
from harness.datasets.language import facts_sample, is_other_language
from harness.datasets.loading import folder_files
from harness.datasets.named import NAMED
from harness.datasets.splits import write_folder
from harness.datasets.text import some_of
from harness.errors import InputError
from harness.reporting.terminal import counted, new_table, plain, show


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    listing = actions.add_parser("list", help="show the named datasets and where they lie")
    listing.set_defaults(action=_list)
    check = actions.add_parser("check", help="show sizes, duplicates and label leaks")
    check.add_argument("dataset", metavar="DATASET", help="a dataset's name or path")
    check.set_defaults(action=_check)
    split = actions.add_parser("split", help="turn one file into a train/dev/test folder")
    split.add_argument("dataset", metavar="FILE", help="the cases to divide")
    split.add_argument(
        "--out", type=Path, metavar="FOLDER", help="(default: FILE without its ending)"
    )
    split.add_argument("--dev", type=float, default=0.1, metavar="SHARE", help="(default: 0.1)")
    split.add_argument("--test", type=float, default=0.2, metavar="SHARE", help="(default: 0.2)")
    split.add_argument("--seed", type=int, default=0, metavar="N", help="(default: 0)")
    split.set_defaults(action=_split)
    writing = actions.add_parser("write", help="have an LLM invent training cases")
    write.add_arguments(writing)
    writing.set_defaults(action=write.execute)
    doubting = actions.add_parser("suspects", help="write the labels that the runs agree are wrong")
    suspects.add_arguments(doubting)
    doubting.set_defaults(action=suspects.execute)


def execute(args: Namespace) -> int:
    args.action(args)
    return 0


def _list(_: Namespace) -> None:
    for named in NAMED.values():
        missing = [file for file in named.downloads if not (named.folder / file.name).exists()]
        state = "downloaded on first use" if missing else "present"
        show(plain(f"{named.name:<9} {named.summary}"), plain(f"{'':9} {named.folder} ({state})"))


def _load(source: str) -> Dataset:
    dataset = load_dataset(source)
    show(*(plain(note, "yellow") for note in dataset.notes))
    return dataset


def _check(args: Namespace) -> None:
    dataset = _load(args.dataset)
    checks = check_splits(dataset)
    heading = f"{dataset.name}: {counted(len(dataset.charges), 'charge')}"
    language = "other" if is_other_language(facts_sample(dataset.splits)) else dataset.language
    show(plain(f"{heading}, language {language}", "bold"), plain(""), _sizes(checks))
    if dataset.charges:
        show(plain(""), _charge_counts(dataset, checks))
    for title, findings in (
        ("Duplicates", _duplicates(checks)),
        ("Defendants missing from their facts", _absent_defendants(checks)),
        ("Gold charges spelled out in the facts", _spelled_out(checks)),
        ("Gaps in the labels", _gaps(checks)),
        ("What defendant order alone predicts", _order(dataset)),
    ):
        lines = list(findings) or ["none"]
        show(plain(""), plain(title, "bold"), *(plain(f"  {line}") for line in lines))


def _sizes(checks: dict[str, SplitCheck]) -> Table:
    table = new_table(["Split"], ["Cases", "Defendants", "Easy", "Hard", "Longest facts"])
    for split, check in checks.items():
        kinds = [f"{check.cases - check.hard:,}", f"{check.hard:,}"]
        table.add_row(
            split,
            f"{check.cases:,}",
            f"{check.defendants:,}",
            *(kinds if check.charge_counts else ["", ""]),
            f"{check.longest_facts:,}",
        )
    return table


def _charge_counts(dataset: Dataset, checks: dict[str, SplitCheck]) -> Table:
    table = new_table(["Defendants by charge"], list(checks))
    for name in dataset.charge_names:
        table.add_row(plain(name), *(f"{check.charge_counts[name]:,}" for check in checks.values()))
    return table


def _duplicates(checks: dict[str, SplitCheck]) -> Iterator[str]:
    for split, check in checks.items():
        for other, ids in check.repeats.items():
            kind = "an earlier" if other == split else f"a {other}"
            yield f"{split}: {len(ids):,} with the text of {kind} case, or nearly: {some_of(ids)}"


def _absent_defendants(checks: dict[str, SplitCheck]) -> Iterator[str]:
    total = sum(len(check.absent_defendants) for check in checks.values())
    for split, check in checks.items():
        if ids := check.absent_defendants:
            yield f"{split}: {counted(len(ids), 'defendant')}, in {some_of([*dict.fromkeys(ids)])}"
    if total:
        yield f"{counted(total, 'defendant')} in all. Each still needs a prediction."


def _spelled_out(checks: dict[str, SplitCheck]) -> Iterator[str]:
    for split, check in checks.items():
        if ids := check.spelled_out:
            share = f"{len(ids) / check.cases:.0%}"
            if check.spelled_in_full < len(ids):
                share += f"; {check.spelled_in_full:,} with the final 罪"
            yield f"{split}: {counted(len(ids), 'case')} ({share}): {some_of(ids, 3)}"


def _gaps(checks: dict[str, SplitCheck]) -> Iterator[str]:
    trained = checks["train"].charge_counts if "train" in checks else None
    for split, check in checks.items():
        if not check.charge_counts:
            yield f"{split}: unlabelled, so it gets predictions and no scores"
        elif trained and (unseen := sorted(check.charge_counts.keys() - trained)):
            yield f"{split}: no training case has {some_of(unseen)}"


def _order(dataset: Dataset) -> Iterator[str]:
    if leak := order_leak(dataset):
        source = "train" if leak.learned_from_train else "the other cases"
        yield f"Given the right charges of {counted(leak.cases, f'hard {leak.split} case')},"
        yield (
            f"the order learned from {source} places them correctly {leak.by_order:.0%} "
            f"of the time, against {leak.by_chance:.0%} by chance."
        )
    else:
        yield "nothing: no case has defendants with different charges"


def _split(args: Namespace) -> None:
    shares = {"train": 1 - (args.dev + args.test), "dev": args.dev, "test": args.test}
    if not (shares["train"] > 0 and args.dev >= 0 and args.test >= 0):
        raise InputError("--dev and --test are shares, such as 0.1, that together stay below 1.")
    dataset = _load(args.dataset)
    if len(dataset.splits) > 1:
        raise InputError(f"{args.dataset} is already split. Give one file of cases.")
    folder = args.out or Path(args.dataset).with_name(dataset.name)
    if folder.exists() and (not folder.is_dir() or folder_files(folder)):
        raise InputError(f"{folder} already holds data. Name another folder with --out.")
    [examples] = dataset.splits.values()
    division = divide(examples, shares, args.seed, dataset.has_ids)
    splits = division.splits
    # One file's charges are only its labels. Writing them would clash with the user's own list.
    write_folder(folder, splits, () if Path(args.dataset).is_file() else dataset.charges)
    sizes = ", ".join(f"{len(cases):,} {split}" for split, cases in splits.items())
    show(plain(f"Wrote {sizes} cases to {folder}"))
    for split in division.lent:
        loan = f"No case drew {split}, so it borrows one, which goes back once the file has more."
        show(plain(loan, "yellow"))
    show(plain(f"Check them with: harness data check {shlex.quote(str(folder))}"))
