"""What moved between a run and its repetition, in words."""

from collections.abc import Iterator

from harness.cases import Prediction
from harness.datasets.text import some_of
from harness.errors import InputError
from harness.reporting.terminal import HEADINGS, counted
from harness.runs.folder import Run
from harness.scoring import METRICS, Metrics


def changes(before: Run, after: Run) -> Iterator[str]:
    if after.name == before.name and after.metrics == before.metrics:
        yield "Nothing moved."
        return
    if after.name != before.name:
        yield f"It is now {after.name}. The old run stays."
    if after.data_hash != before.data_hash:
        yield "The labels have changed." if _same_cases(before, after) else "The data has changed."
    yield _answers(before, after)
    if before.metrics and after.metrics:
        old, new = (metrics.subsets["all"].values for metrics in (before.metrics, after.metrics))
        moved = [f"{HEADINGS[m]} {old[m]:.2f} to {new[m]:.2f}" for m in METRICS if old[m] != new[m]]
        yield from moved or ["The scores are the same."]
        if not moved and _intervals(before.metrics) != _intervals(after.metrics):
            yield "Their intervals moved."


def _intervals(metrics: Metrics) -> object:
    return [scores.intervals for scores in metrics.subsets.values()]


def _same_cases(before: Run, after: Run) -> bool:
    return before.cases_hash == after.cases_hash


def _answers(before: Run, after: Run) -> str:
    try:
        old = {prediction.id: _answer(prediction) for prediction in before.predictions()}
    except InputError:
        return "The old answers are not here to compare."
    ids = [new.id for new in after.predictions() if old.get(new.id, _answer(new)) != _answer(new)]
    if not ids:
        return "Every answer is the same."
    return f"The answer changed in {counted(len(ids), 'case')}: {some_of(ids)}."


def _answer(prediction: Prediction) -> object:
    given = [prediction.charges, prediction.off_list]
    return prediction.outcome, [{name: set(own) for name, own in one.items()} for one in given]
