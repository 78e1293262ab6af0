"""Stored runs held against their gold labels, whole or by a column of the user's."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from harness.cases import Dataset
from harness.datasets import load_dataset
from harness.datasets.text import quoted, some_of
from harness.errors import InputError, did_you_mean
from harness.runs.folder import Run
from harness.scoring.metrics import subset_scores
from harness.scoring.verdicts import CaseVerdict, by_column, judge_all, subsets

MOST_VALUES = 200


class Gold:
    """It loads each dataset once, and judges each run once."""

    def __init__(self, moved_to: str | Path | None = None) -> None:
        self._moved_to = moved_to
        self._datasets: dict[str | Path, Dataset] = {}
        self._verdicts: dict[Path, list[CaseVerdict]] = {}

    def verdicts(self, run: Run) -> list[CaseVerdict]:
        if run.path not in self._verdicts:
            predictions, source = run.predictions(), self._moved_to or run.info.source
            try:
                if source not in self._datasets:
                    self._datasets[source] = load_dataset(source)
                examples = run.examples(self._datasets[source])
            except InputError as error:
                raise InputError(
                    f"{error}\nThis needs the run's gold labels. If the data has moved, `compare` "
                    "takes its new place as --dataset."
                ) from error
            self._verdicts[run.path] = judge_all(examples, predictions)
        return self._verdicts[run.path]

    def subset(self, run: Run, name: str) -> Sequence[CaseVerdict]:
        """`all`, `easy`, `hard` or `COLUMN=VALUE`."""
        column, equals, _ = name.rpartition("=")
        known = [c for c in self._columns(run) if name.startswith(f"{c}=")]
        verdicts = self.verdicts(run)
        found = self._by(run, max(known, key=len, default=column)) if equals else subsets(verdicts)
        if name not in found:
            raise InputError(
                f"{run.name} has no {quoted(name)} cases. It has: {some_of(list(found), 12)}."
            )
        return found[name]

    def broken_down(self, run: Run, column: str) -> Run:
        """The run, with a subset for each of the column's values in place of its own."""
        groups = self._by(run, column)
        if len(groups) > MOST_VALUES:
            raise InputError(
                f"The column {quoted(column)} has {len(groups):,} values, and the limit is "
                f"{MOST_VALUES}. Add a coarser column, such as the year in place of the date."
            )
        scores = {name: subset_scores(cases) for name, cases in groups.items()}
        return replace(run, metrics=run.metrics and replace(run.metrics, subsets=scores))

    def _by(self, run: Run, column: str) -> dict[str, Sequence[CaseVerdict]]:
        if column not in (columns := self._columns(run)):
            raise InputError(
                f"The cases of {run.info.dataset} have no column {quoted(column)}."
                f"{did_you_mean(column, columns)} They have: {some_of(columns, 12) or 'none'}."
            )
        return by_column(self.verdicts(run), column)

    def _columns(self, run: Run) -> list[str]:
        rows = (row for case in self.verdicts(run) for row in case.example.columns.values())
        return list(dict.fromkeys(column for row in rows for column in row))
