"""Scores as tables for a terminal."""

import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from textwrap import wrap
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from harness.runs.folder import Run
from harness.scoring import METRICS, Scores

WIDTH = 100
HEADINGS = dict(zip(METRICS, ("Acc", "MaP", "MaR", "MaF", "Case acc", "Ceiling"), strict=True))
LEGEND = "Percentages, with 95% intervals. MaP, MaR and MaF are macro precision, recall and F1."
WITH_INTERVAL = ("acc", "macro_f1", "case_acc")  # all six would not fit a line
LABELS = ("model", "method", "strategy", "template", "decode", "variant", "seed")
FAILURES = {
    "unreadable": "unreadable",
    "refused": "refused",
    "filtered": "filtered by the service",
    "cut_off": "cut off (raise --max-tokens)",
    "too_long": "too long for the context window",
}
EVENTS = {
    "shortened": "lost demonstrations to the context window",
    "replaced": "had a demonstration replaced, as the service rejected it",
    "restated": "answered in prose and restated",
    "guessed": "answered in prose and guessed at",
    "placeholder": "answered with the prompt's placeholder (mend the template)",
}


def print_runs(runs: Iterable[Run]) -> None:
    """Print the runs' scores in the order given: a table for each model and set of cases."""
    groups: dict[tuple[str, ...], list[Run]] = {}
    for run in runs:
        key = (run.info.dataset, run.info.split, run.info.model, run.data_hash)
        groups.setdefault(key, []).append(run)
    for (dataset, split, *_), group in groups.items():
        settings = shared([vars(run.info) for run in group])
        show(Text(), plain(f"{dataset} {split}: {settings}", "bold"))
        if group[0].metrics:
            show(_scores_table(group), plain(LEGEND, "dim"))
        for run in group:
            show(plain(run.name, "dim"))
            if not run.metrics:
                show(plain(f"  No labels, so no scores. See {run.path / 'predictions.jsonl'}"))
            problems = wrap("; ".join(_problems(run)), WIDTH - 2, break_on_hyphens=False)
            show(*(plain(f"  {line}", "yellow") for line in problems))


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


def new_table(labels: Sequence[str], numbers: Sequence[str]) -> Table:
    table = Table(
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        padding=(0, 0, 0, 1),
    )
    for heading in labels:
        table.add_column(plain(heading), overflow="fold")
    for heading in numbers:
        table.add_column(plain(heading), justify="right", no_wrap=True)
    return table


def with_interval(value: float, interval: tuple[float, float], form: str = ".1f") -> Text:
    low, high = interval
    return Text.assemble(f"{value:{form}} ", (f"[{low:{form}},{high:{form}}]", "dim"))


def varying(rows: Sequence[Mapping[str, Any]]) -> list[str]:
    """The settings in which these rows differ. Having no template or seed at all is not one."""
    ignored: dict[str, set[str | None]] = {"strategy": {""}, "template": {""}, "seed": {None}}
    return [key for key in LABELS if len({row[key] for row in rows} - ignored.get(key, set())) > 1]


def describe(row: Mapping[str, Any], keys: Iterable[str]) -> str:
    settings = ((key, row[key]) for key in keys if row[key] not in (None, ""))
    return ", ".join(f"seed {value}" if key == "seed" else value for key, value in settings)


def shared(rows: Sequence[Mapping[str, Any]]) -> str:
    """The settings that these rows have in common."""
    return describe(rows[0], [key for key in LABELS if len({row[key] for row in rows}) == 1])


def short_hash(run_name: str) -> str:
    return run_name.rpartition("_")[2]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _labels(runs: Sequence[Run]) -> list[str]:
    keys = varying([vars(run.info) for run in runs])
    labels = [describe(vars(run.info), keys) for run in runs]
    labels = [label or "standard" * (keys == ["variant"]) for label in labels]
    return [
        label if label and labels.count(label) == 1 else f"{label} {short_hash(run.name)}".strip()
        for run, label in zip(runs, labels, strict=True)
    ]


def _scores_table(runs: Sequence[Run]) -> Table:
    by_subset: dict[str, list[tuple[str, Scores]]] = {}
    for run, label in zip(runs, _labels(runs), strict=True):
        for subset, scores in run.metrics.subsets.items() if run.metrics else ():
            by_subset.setdefault(subset, []).append((label, scores))
    unanswered = any(scores.unanswered for _, scores in by_subset["all"])
    table = new_table([""], [*HEADINGS.values(), *["Unans."] * unanswered])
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
    for name, wording in EVENTS.items():
        if count := getattr(run.info, name):
            yield f"{counted(count, 'case')} {wording}"
    if run.info.escalated is not None:
        yield f"{run.info.escalated:.1f}% of the cases escalated"
    if run.info.shortlist_recall is not None:
        yield f"the shortlist was right for {run.info.shortlist_recall:.1f}% of the defendants"
    if not run.metrics:
        return
    scores = run.metrics.subsets["all"]
    if scores.unanswered:
        yield f"{counted(scores.unanswered, 'defendant')} unanswered"
    for outcome, wording in FAILURES.items():
        if outcome in scores.outcomes:
            yield f"{counted(scores.outcomes[outcome], 'case')} {wording}"
    if "off_list" in scores.kinds:
        yield f"{counted(scores.kinds['off_list'], 'answer')} off-list"
