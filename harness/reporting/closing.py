"""The scores that `run` and `score` end with."""

from collections.abc import Iterator, Sequence
from textwrap import wrap

from rich.table import Table
from rich.text import Text

from harness.reporting.labels import Label, describe, labels_of, marked, shared, varying
from harness.reporting.terminal import (
    HEADINGS,
    LEGEND,
    WIDTH,
    counted,
    new_table,
    plain,
    show,
    with_interval,
)
from harness.runs.folder import Run
from harness.scoring import METRICS, Scores

WITH_INTERVAL = ("acc", "macro_f1", "case_acc")  # all six would not fit a line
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


def print_runs(runs: Sequence[Run]) -> None:
    """Print the runs' scores in the order given: a table for each model and set of cases."""
    groups: dict[tuple[str, ...], list[tuple[Run, Label]]] = {}
    for run, label in zip(runs, labels_of(runs), strict=True):
        key = (run.info.dataset, run.info.split, run.info.model, run.data_hash)
        groups.setdefault(key, []).append((run, label))
    for (dataset, split, *_), pairs in groups.items():
        group, labels = zip(*pairs, strict=True)
        common = marked(shared(labels), labels[0]) if len(group) == 1 else shared(labels)
        show(Text(), plain(f"{dataset} {split}: {common}", "bold"))
        if group[0].metrics:
            show(_scores_table(group, labels), plain(LEGEND, "dim"))
        for run in group:
            show(plain(run.name, "dim"))
            if not run.metrics:
                show(plain(f"  No labels, so no scores. See {run.path / 'predictions.jsonl'}"))
            problems = wrap("; ".join(_problems(run)), WIDTH - 2, break_on_hyphens=False)
            show(*(plain(f"  {line}", "yellow") for line in problems))


def _scores_table(runs: Sequence[Run], labels: Sequence[Label]) -> Table:
    keys = varying(labels)
    names = [marked(describe(label, keys) or "standard", label) for label in labels]
    by_subset: dict[str, list[tuple[str, Scores]]] = {}
    for run, label in zip(runs, names, strict=True):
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
