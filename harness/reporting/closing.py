"""The scores that `run` and `score` end with."""

from collections.abc import Iterator, Sequence
from textwrap import wrap

from rich.table import Table
from rich.text import Text

from harness.reporting.labels import describe, marked, shared, varying
from harness.reporting.leaderboard import Row, measured_rows, pooled
from harness.reporting.seeds import Group, seed_groups
from harness.reporting.tables import narrow_heading, terminal_cell
from harness.reporting.terminal import LEGEND, WIDTH, counted, new_table, plain, show
from harness.reporting.wording import over_seeds
from harness.runs.folder import Run
from harness.runs.info import RunInfo
from harness.scoring import METRICS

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
    tables: dict[tuple[str, ...], list[Group]] = {}
    for group in seed_groups(runs):
        first = group.runs[0]
        key = (first.info.dataset, first.info.split, group.label["model"], first.data_hash)
        tables.setdefault(key, []).append(group)
    for (dataset, split, *_), groups in tables.items():
        labels = [group.label for group in groups]
        common = marked(shared(labels), labels[0]) if len(groups) == 1 else shared(labels)
        show(Text(), plain(f"{dataset} {split}: {common}", "bold"))
        members = [run for group in groups for run in group.runs]
        if members[0].metrics:
            rows = pooled(measured_rows(members))
            show(_scores_table(rows), *(plain(line, "dim") for line in (LEGEND, *over_seeds(rows))))
        for run in members:
            show(plain(run.name, "dim"))
            if not run.metrics:
                show(plain(f"  No labels, so no scores. See {run.path / 'predictions.jsonl'}"))
            if figures := "; ".join(_cost_and_latency(run.info)):
                show(plain(f"  {figures}"))
            problems = wrap("; ".join(_problems(run)), WIDTH - 2, break_on_hyphens=False)
            show(*(plain(f"  {line}", "yellow") for line in problems))


def _scores_table(rows: Sequence[Row]) -> Table:
    keys = varying(rows)
    columns = [*METRICS, "unanswered"] if any(row["unanswered"] for row in rows) else METRICS
    table = new_table([""], list(map(narrow_heading, columns)))
    for subset in dict.fromkeys(row["subset"] for row in rows):
        own = [row for row in rows if row["subset"] == subset]
        heading = Text(f"{subset} ({own[0]['cases']:,})", "bold")
        if len(own) > 1:
            table.add_row(heading)
        for row in own:
            first = plain(marked(describe(row, keys) or "standard", row))
            cells = [terminal_cell(row, column, column in WITH_INTERVAL) for column in columns]
            table.add_row(first if len(own) > 1 else heading, *cells)
        if len(own) > 1:
            table.add_section()
    return table


def _cost_and_latency(info: RunInfo) -> Iterator[str]:
    if info.cost_per_1000 is not None:
        yield f"1,000 cases cost {info.cost_per_1000:,.4f}"
    elif info.prices:
        yield "no cost, as a model has no price or its server gave no token counts"
    if info.latency_median is not None:
        yield f"a case takes {info.latency_median:.2f} s (95th percentile {info.latency_p95:.2f} s)"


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
