"""What a row is called, wherever it is shown."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from harness.reporting.differences import differences
from harness.reporting.standing import standing_of
from harness.runs.folder import Run
from harness.runs.info import LABELS
from harness.runs.results import with_neighbours
from harness.runs.staleness import Staleness

Label = Mapping[str, Any]
"""A value for each of `SHOWN`, and the `standing`."""

SHOWN = (*LABELS, "differs")
NOT_SET: dict[str, set[str | None]] = {"strategy": {""}, "template": {""}, "seed": {None}}


def labels_of(runs: Sequence[Run]) -> list[Label]:
    """A run's label is the same whichever of its neighbours are shown with it."""
    everyone = with_neighbours(runs)
    differs = {path.resolve(): words for path, words in differences(everyone).items()}
    staleness = Staleness()
    return [
        {key: getattr(run.info, key) for key in LABELS}
        | {
            "differs": differs[run.path.resolve()],
            "standing": standing_of(run.info.variant, staleness.is_stale(run)),
        }
        for run in runs
    ]


def varying(rows: Sequence[Label]) -> list[str]:
    """The settings in which these rows differ.

    Having no template or seed at all is not one, unless nothing else tells two rows apart.
    """
    values = {key: {row[key] for row in rows} for key in SHOWN}
    every = [key for key in SHOWN if len(values[key]) > 1]
    few = [key for key in every if len(values[key].difference(NOT_SET.get(key, ()))) > 1]
    told_apart = [len({describe(row, keys) for row in rows}) for keys in (few, every)]
    return few if told_apart[0] == told_apart[1] else every


def describe(row: Label, keys: Iterable[str] = SHOWN) -> str:
    settings = (row[key] for key in keys if row[key] not in (None, ""))
    return ", ".join(f"seed {value}" if isinstance(value, int) else value for value in settings)


def marked(text: str, row: Label) -> str:
    return f"[{row['standing']}] {text}".rstrip() if row["standing"] else text


def shared(rows: Sequence[Label]) -> str:
    """The settings that these rows have in common."""
    return describe(rows[0], [key for key in SHOWN if len({row[key] for row in rows}) == 1])


def short_hash(run_name: str) -> str:
    return run_name.rpartition("_")[2]
