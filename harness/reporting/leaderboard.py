"""The leaderboard: one row per run and subset, beside the papers' published figures."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from itertools import groupby
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from harness.datasets.sheets import as_csv_text
from harness.files import replacing
from harness.reporting.labels import SHOWN, Label, labels_of
from harness.reporting.seeds import group_label, seed_groups
from harness.reporting.standing import STANDINGS, standing_of
from harness.runs.folder import Run
from harness.runs.privacy import protect_older_runs
from harness.runs.results import locked, read_runs
from harness.scoring import METRICS

Row = dict[str, Any]
"""A value for each of `COLUMNS`: text, a number, or None where there is no number."""

SETTINGS = ("dataset", "split", "limit", "served", "date")
COSTS = ("shortened", "prompt_tokens", "completion_tokens", "seconds")
COUNTS = ("replaced", "restated", "guessed", "placeholder", "escalated", "shortlist_recall")
MONEY = ("cost_per_1000", "cached_tokens", "reasoning_tokens", "latency_median", "latency_p95")
DECIMALS = {"cost_per_1000": 4, "latency_median": 3, "latency_p95": 3}
FAILURES = ("unreadable", "refused", "filtered", "cut_off", "too_long")
COLUMNS = (
    "run", "dataset", "split", "subset", "model", "method", "template", "decode", "variant",
    "seed", "source", "cases", "defendants", *METRICS, "unanswered",
    *(f"{metric}_{end}" for metric in METRICS for end in ("low", "high")),
    "off_list", *FAILURES, *COSTS, "limit", "data", "note",
    "strategy", "standing", "differs", "served", "date", *COUNTS, "group", *MONEY,
)  # fmt: skip
OF_SUBSET = (*METRICS, "cases", "defendants", "unanswered", "off_list", *FAILURES)
FIGURES = (*OF_SUBSET, *COSTS, *COUNTS, *MONEY)
"""The columns that a table can show beside a row's label."""
BLANK: Row = dict.fromkeys(COLUMNS) | dict.fromkeys(
    ("strategy", "template", "decode", "data", "standing", "differs", "served", "date", "group"), ""
)
FILE = "leaderboard.csv"


def write_leaderboard(results: Path) -> Path:
    """Rebuild `leaderboard.csv` from the run folders, and return its path."""
    results.mkdir(parents=True, exist_ok=True)
    rebuild_leaderboard(results)
    return results / FILE


def rebuild_leaderboard(results: Path) -> list[Row]:
    """Rebuild `leaderboard.csv`, and return its rows."""
    with locked(results), replacing(results / FILE) as draft:
        protect_older_runs(results)
        rows = leaderboard_rows(read_runs(results))
        # Excel needs the byte order mark to read Chinese.
        with draft.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(COLUMNS)
            writer.writerows([_cell(row[column], column) for column in COLUMNS] for row in rows)
    return rows


def leaderboard_rows(runs: Sequence[Run]) -> list[Row]:
    """The runs' rows and the published ones, ranked."""
    return ranked([*measured_rows(runs), *_published()])


def measured_rows(runs: Sequence[Run]) -> list[Row]:
    labels = labels_of(runs)
    groups = [group for group in seed_groups(runs, labels) if len(group.runs) > 1]
    group_of = {run.path: group.name for group in groups for run in group.runs}
    return [
        row
        for run, label in zip(runs, labels, strict=True)
        for row in scored_rows(run, {**label, "group": group_of.get(run.path, "")})
    ]


def pooled(rows: Iterable[Row]) -> list[Row]:
    """One row for each seed group and subset, which also has `runs` and each metric's `_sd`."""
    groups: dict[tuple[str, str], list[Row]] = {}
    for row in rows:
        groups.setdefault((row["group"] or row["run"], row["subset"]), []).append(row)
    return [_mean(group) if len(group) > 1 else group[0] for group in groups.values()]


def _mean(rows: Sequence[Row]) -> Row:
    mean = {**group_label(rows), "run": rows[0]["group"], "runs": [row["run"] for row in rows]}
    for column in FIGURES:
        values = [row[column] for row in rows]
        if len(set(values)) > 1:
            mean[column] = None if None in values else fmean(values)
    for metric in METRICS:
        sd = stdev(row[metric] for row in rows)
        mean |= {f"{metric}_sd": sd, f"{metric}_low": None, f"{metric}_high": None}
    return mean


def ranked(rows: Iterable[Row], metric: str = "macro_f1") -> list[Row]:
    """Within each `league`, the standard rows best first, then those of each other standing."""

    def place(row: Row) -> tuple[Any, ...]:
        standing = list(STANDINGS).index(row["standing"])
        return league(row), standing, row[metric] is None, -(row[metric] or 0), row["run"]

    return sorted(rows, key=place)


def leagues(rows: Iterable[Row]) -> list[list[Row]]:
    """Part ranked rows into their leagues."""
    return [list(members) for _, members in groupby(rows, league)]


def league(row: Row) -> tuple[Any, ...]:
    """What rows must share to be ranked together: the very same cases, or a paper's table."""
    cases = (row["dataset"], row["split"], row["source"], row["limit"] or 0, row["data"])
    return cases, row["subset"]


def scored_rows(run: Run, label: Label) -> Iterator[Row]:
    """A row for each subset, under the label's `SHOWN`, `standing` and `group`."""
    for subset, scores in run.metrics.subsets.items() if run.metrics else ():
        recorded = SETTINGS + COSTS + COUNTS + MONEY
        row = BLANK | {column: getattr(run.info, column) for column in recorded}
        row |= {failure: scores.outcomes.get(failure, 0) for failure in FAILURES}
        for metric, (low, high) in scores.intervals.items():
            row |= {metric: scores.values[metric], f"{metric}_low": low, f"{metric}_high": high}
        yield row | {
            **{key: label[key] for key in (*SHOWN, "standing", "group")},
            "run": run.name,
            "subset": subset,
            "source": "measured",
            "cases": scores.cases,
            "defendants": scores.defendants,
            "unanswered": scores.unanswered,
            "off_list": scores.kinds.get("off_list", 0),
            "data": run.data_hash[:12],
            "note": run.info.details.get("credit", ""),
        }


def _published() -> Iterator[Row]:
    text = files(__package__).joinpath("published.csv").read_text(encoding="utf-8")
    for record in csv.DictReader(io.StringIO(text)):
        figures = {name: float(record[name]) if record.get(name) else None for name in METRICS}
        parts = ("published", record["dataset"], record["model"], record["variant"])
        name = "_".join(filter(None, parts)).replace(" ", "-")
        row = BLANK | record | figures | {"run": name, "split": "test", "source": "published"}
        yield row | {"standing": standing_of(record["variant"])}


def _cell(value: object, column: str) -> object:
    if isinstance(value, float):
        return f"{value:.{DECIMALS.get(column, 2)}f}"
    return as_csv_text(value) if isinstance(value, str) else value
