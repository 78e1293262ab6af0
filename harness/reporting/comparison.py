"""Compare stored runs, one against one or a seed group against another."""

from collections.abc import Sequence

from harness.errors import InputError
from harness.reporting.gold import Gold
from harness.runs.folder import Run
from harness.scoring.paired import Comparison, compare_groups

SIGNIFICANT = 0.05


def compare_runs(
    a: Sequence[Run], b: Sequence[Run], subset: str = "all", gold: Gold | None = None
) -> Comparison:
    """How the runs `b` do against the runs `a`."""
    for run in (run for run in (*a, *b) if run.data_hash != a[0].data_hash):
        raise InputError(
            "The runs were scored on different cases or labels, so they cannot be paired:\n"
            f"  {_cases(a[0])}\n  {_cases(run)}\n"
            "Run both with the same --dataset, --split and --limit. If only labels have changed, "
            "`harness rescore` brings a run up to date."
        )
    if not a[0].metrics:
        raise InputError(f"{a[0].name}: its cases have no labels, so there is nothing to compare.")
    gold = gold or Gold()
    first, second = ([gold.subset(run, subset) for run in side] for side in (a, b))
    return compare_groups(first, second)


def _cases(run: Run) -> str:
    cases = f"{run.metrics.subsets['all'].cases:,} cases" if run.metrics else "no labels"
    return f"{run.name}: {run.info.dataset} {run.info.split}, {cases}, data {run.data_hash[:12]}"
