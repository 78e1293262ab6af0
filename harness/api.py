"""The Python API. Keyword arguments are the command line's flags, with `_` for `-`."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import TypeAdapter

from harness.cases import Case, Dataset, Prediction
from harness.datasets import load_dataset
from harness.errors import InputError
from harness.models.architectures import find_architecture
from harness.progress import note
from harness.reporting.comparison import compare_runs
from harness.reporting.leaderboard import COLUMNS, leaderboard_rows, write_leaderboard
from harness.reporting.seeds import find_group
from harness.runs.folder import Run
from harness.runs.plan import Plan, make_plan
from harness.runs.predicting import predict_cases
from harness.runs.repeating import plan_again, plan_like
from harness.runs.rescoring import rescore as rescore_run
from harness.runs.results import find_run, read_runs
from harness.runs.running import Evaluation
from harness.runs.settings import RunSettings, Spec
from harness.runs.train import train as train_by_name

__all__ = [
    "compare", "evaluate", "leaderboard", "load_dataset", "predict", "predictions", "rerun",
    "rescore", "score", "train",
]  # fmt: skip


def evaluate(
    model: Spec | Sequence[Spec] = (),
    dataset: str | Path | Dataset | None = None,
    *,
    suite: str | Path | None = None,
    name: str | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Run models, or a function from a `Case` to its answer, and return their leaderboard rows.

    With `dry_run=True`, return what would be sent.
    """
    loaded, flags = _with_dataset(dataset, settings)
    plan = make_plan(suite, flags | ({"model": model} if model else {}))
    functions = [entry for entry in plan.models if callable(entry.spec)]
    if not name and any(not entry.name.isidentifier() for entry in functions):
        raise InputError("Give this function a name=, for its row on the leaderboard.")
    return _carry_out(replace(plan, name=name), loaded)


def score(
    file: str | Path, dataset: str | Path | Dataset, name: str, **settings: Any
) -> pd.DataFrame:
    """Align and score a file of replies or predictions."""
    loaded, flags = _with_dataset(dataset, settings)
    plan = make_plan(None, flags | {"model": f"file/{file}"})
    return _carry_out(replace(plan, name=name), loaded)


def rerun(run: str, **settings: Any) -> pd.DataFrame:
    """Repeat a run from its record, and return its rows."""
    return _carry_out(plan_again(_find(run, settings), settings), None)


def rescore(
    run: str, results: str | Path = "results", dataset: str | Path | None = None
) -> pd.DataFrame:
    """Read and score a run's stored replies again, with no request, and return its rows."""
    found = find_run(Path(results), run)
    rescored = rescore_run(found, load_dataset(dataset or found.info.source), Path(results))
    for caveat in rescored.caveats:
        note(caveat)
    return _rows([rescored.after], Path(results))


def train(architecture: str, dataset: str | Path, **settings: Any) -> str | list[str]:
    """Train a model, and return the spec that runs it: one for each seed, if those are a list."""
    trained = train_by_name(find_architecture(architecture), settings | {"dataset": dataset})
    specs = [f"trained/{folder.path.name}" for folder, _ in trained]
    return specs if isinstance(settings.get("seed"), list | tuple | range) else specs[0]


def predict(
    model: Spec | Sequence[Spec] = (),
    cases: Sequence[Case] = (),
    dataset: str | Path | Dataset | None = None,
    *,
    like: str | None = None,
    **settings: Any,
) -> list[Prediction]:
    """Charges for new cases. An LLM takes its candidate charges from `dataset`."""
    loaded = load_dataset(dataset) if isinstance(dataset, str | Path) else dataset
    if bool(model) == bool(like):
        raise InputError("Give either a model, or the name of a run as like=.")
    if like:
        _, flags = _with_dataset(dataset, settings)
        plan = plan_like(_find(like, flags), flags)
    else:
        plan = make_plan(None, settings | {"model": model})
    try:
        checked = TypeAdapter(list[Case]).validate_python([asdict(case) for case in cases])
    except (TypeError, ValueError):
        raise InputError(
            'Give a list of cases, each as Case("id", "facts", ("Ann", "Bo")).'
        ) from None
    return predict_cases(plan, checked, loaded).predictions if checked else []


def leaderboard(results: str | Path = "results") -> pd.DataFrame:
    """Every row, measured and published."""
    return pd.DataFrame(leaderboard_rows(read_runs(Path(results))), columns=list(COLUMNS))


def predictions(
    run: str, results: str | Path = "results", dataset: Dataset | None = None
) -> pd.DataFrame:
    """One row per defendant of a run, with the gold charges beside the predicted ones."""
    found = find_run(Path(results), run)
    examples = found.examples(dataset or load_dataset(found.info.source))
    return pd.DataFrame(
        {
            "id": prediction.id,
            "defendant": name,
            "gold": example.charges.get(name, ()),
            "predicted": charges,
            "off_list": prediction.off_list.get(name, ()),
            "confidence": prediction.confidence.get(name),
            "outcome": prediction.outcome,
            "facts": example.case.facts,
        }
        for example, prediction in zip(examples, found.predictions(), strict=True)
        for name, charges in prediction.charges.items()
    )


def compare(a: str, b: str, subset: str = "all", results: str | Path = "results") -> pd.DataFrame:
    """Each metric's paired difference, `b` less `a`, with its interval and p-value."""
    first, second = (find_group(Path(results), name).runs for name in (a, b))
    comparison = compare_runs(first, second, subset)
    return pd.DataFrame.from_dict({k: asdict(v) for k, v in comparison.metrics.items()}, "index")


def _find(run: str, settings: dict[str, Any]) -> Run:
    return find_run(RunSettings.parse(settings).results, run)


def _with_dataset(
    dataset: str | Path | Dataset | None, settings: dict[str, Any]
) -> tuple[Dataset | None, dict[str, Any]]:
    if isinstance(dataset, Dataset):
        return dataset, settings | {"dataset": dataset.source or dataset.name}
    return None, settings | ({"dataset": dataset} if dataset else {})


def _carry_out(plan: Plan, dataset: Dataset | None) -> pd.DataFrame:
    evaluation = Evaluation(plan, dataset)
    if plan.settings.dry_run:
        rows = pd.DataFrame(map(asdict, evaluation.estimates()))
    else:
        runs = list(evaluation.runs())
        rows = _rows(runs, plan.settings.results) if runs else pd.DataFrame()
    evaluation.raise_failures()
    return rows


def _rows(runs: Sequence[Run], results: Path) -> pd.DataFrame:
    write_leaderboard(results)
    rows = [row for row in leaderboard_rows(runs) if row["source"] == "measured"]
    return pd.DataFrame(rows, columns=list(COLUMNS))
