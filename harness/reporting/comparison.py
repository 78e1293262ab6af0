"""Compare two stored runs."""

from pathlib import Path

from harness.datasets import load_dataset
from harness.errors import InputError
from harness.runs.folder import Run
from harness.scoring.paired import Comparison, compare_verdicts
from harness.scoring.verdicts import judge_all, subsets


def compare_runs(
    a: Run, b: Run, subset: str = "all", dataset: str | Path | None = None
) -> Comparison:
    """How run `b` does against run `a`. `dataset` says where their data is, if it has moved."""
    if a.data_hash != b.data_hash:
        raise InputError(
            "The runs were scored on different cases or labels, so they cannot be paired:\n"
            f"  {_cases(a)}\n  {_cases(b)}\n"
            "Run both with the same --dataset, --split and --limit."
        )
    if not a.metrics:
        raise InputError(f"{a.name}: its cases have no labels, so there are no scores to compare.")
    if subset not in a.metrics.subsets:
        raise InputError(
            f'{a.name} has no "{subset}" cases. It has: {", ".join(a.metrics.subsets)}.'
        )
    predictions = a.predictions(), b.predictions()
    try:
        loaded = load_dataset(dataset or a.info.source)
        examples = [run.examples(loaded) for run in (a, b)]
    except InputError as error:
        raise InputError(
            f"{error}\nA comparison needs the runs' gold labels. If the data has moved, "
            "name it with --dataset."
        ) from error
    first, second = (
        subsets(verdicts)[subset] for verdicts in map(judge_all, examples, predictions)
    )
    return compare_verdicts(first, second)


def _cases(run: Run) -> str:
    cases = f"{run.metrics.subsets['all'].cases:,} cases" if run.metrics else "no labels"
    return f"{run.name}: {run.info.dataset} {run.info.split}, {cases}, data {run.data_hash[:12]}"
