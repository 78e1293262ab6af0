"""Scores as tables for a terminal."""

import shutil
from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from harness.runs.folder import Run
from harness.scoring import METRICS, Scores

WIDTH = 100
HEADINGS = dict(zip(METRICS, ("Acc", "MaP", "MaR", "MaF", "Case acc", "Ceiling"), strict=True))
WITH_INTERVAL = ("acc", "macro_f1", "case_acc")  # all six would not fit a line
LABELS = ("model", "method", "template", "decode", "variant", "seed")
FAILURES = {
    "unreadable": "unreadable",
    "refused": "refused",
    "filtered": "filtered by the service",
    "cut_off": "cut off (raise --max-tokens)",
    "too_long": "too long for the context window",
}


def print_runs(runs: Iterable[Run]) -> None:
    """Print the runs' scores in the order given: a table for each model and set of cases."""
    groups: dict[tuple[str, ...], list[Run]] = {}
    for run in runs:
        key = (run.info.dataset, run.info.split, run.info.model, run.data_hash)
        groups.setdefault(key, []).append(run)
    for (dataset, split, *_), group in groups.items():
        shared, labels = tell_apart(group)
        show(Text(), plain(f"{dataset} {split}: {shared}", "bold"))
        if group[0].metrics:
            show(_scores_table(group, labels))
        for run in group:
            show(plain(run.name, "dim"))
            for problem in _problems(run):
                show(plain(f"  {problem}", "yellow"))


def show(*parts: Text | Table) -> None:
    """Print tables at least `WIDTH` wide, and lines unbroken so that names can be copied."""
    console = Console(width=max(WIDTH, shutil.get_terminal_size().columns))
    for part in parts:
        console.print(part, soft_wrap=isinstance(part, Text))


def plain(text: str, style: str = "") -> Text:
    """Text that neither rich nor the terminal will take for a command."""
    return Text(printable(text), style)


def printable(text: str) -> str:
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def new_table(labels: Sequence[str], numbers: Sequence[str], caption: str = "") -> Table:
    table = Table(
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        padding=(0, 0, 0, 1),
        caption=plain(caption, "dim") if caption else None,
        caption_justify="left",
    )
    for heading in labels:
        table.add_column(plain(heading), overflow="fold")
    for heading in numbers:
        table.add_column(plain(heading), justify="right", no_wrap=True)
    return table


def with_interval(value: float, interval: tuple[float, float], form: str = ".1f") -> Text:
    low, high = interval
    return Text.assemble(f"{value:{form}} ", (f"[{low:{form}},{high:{form}}]", "dim"))


def tell_apart(runs: Sequence[Run]) -> tuple[str, list[str]]:
    """What the runs have in common, and for each a label that no other has."""
    varying = [key for key in LABELS if len({_setting(run, key) for run in runs}) > 1]
    labels = [_describe(run, varying) for run in runs]
    unique = [
        label if labels.count(label) == 1 else f"{label} {run.name.rpartition('_')[2]}".strip()
        for run, label in zip(runs, labels, strict=True)
    ]
    return _describe(runs[0], [key for key in LABELS if key not in varying]), unique


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _setting(run: Run, key: str) -> str:
    value = getattr(run.info, key)
    if value is None or value == "":
        return ""
    return f"{key} {value}" if key == "seed" else value


def _describe(run: Run, keys: Iterable[str]) -> str:
    return ", ".join(filter(None, (_setting(run, key) for key in keys)))


def _scores_table(runs: Sequence[Run], labels: Sequence[str]) -> Table:
    by_subset: dict[str, list[tuple[str, Scores]]] = {}
    for run, label in zip(runs, labels, strict=True):
        for subset, scores in run.metrics.subsets.items() if run.metrics else ():
            by_subset.setdefault(subset, []).append((label, scores))
    unanswered = any(scores.unanswered for _, scores in by_subset["all"])
    table = new_table(
        [""],
        [*HEADINGS.values(), *["Unans."] * unanswered],
        "Percentages, with 95% intervals. MaP, MaR and MaF are macro precision, recall and F1.",
    )
    for subset, rows in by_subset.items():
        heading = Text(f"{subset} ({rows[0][1].cases:,})", "bold")
        if len(rows) > 1:
            table.add_row(heading)
        for label, scores in rows:
            cells = [
                with_interval(scores.values[metric], scores.intervals[metric])
                if metric in WITH_INTERVAL
                else Text(f"{scores.values[metric]:.1f}")
                for metric in METRICS
            ]
            first = plain(label) if len(rows) > 1 else heading
            table.add_row(first, *cells, *[f"{scores.unanswered:,}"] * unanswered)
        if len(rows) > 1:
            table.add_section()
    return table


def _problems(run: Run) -> Iterator[str]:
    if run.info.shortened:
        yield f"{counted(run.info.shortened, 'case')} lost demonstrations to the context window"
    if not run.metrics:
        yield f"No labels, so no scores. The predictions are in {run.path / 'predictions.jsonl'}"
        return
    scores = run.metrics.subsets["all"]
    if scores.unanswered:
        yield f"{scores.unanswered:,} of {counted(scores.defendants, 'defendant')} unanswered"
    for outcome, wording in FAILURES.items():
        if outcome in scores.outcomes:
            yield f"{counted(scores.outcomes[outcome], 'case')} {wording}"
    if "off_list" in scores.kinds:
        yield f"{counted(scores.kinds['off_list'], 'defendant')} given a charge that is not listed"
