"""The Python API. Keyword arguments are the command line's flags, with `_` for `-`."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import TypeAdapter

from harness.cases import Case, Dataset, Prediction
from harness.datasets import load_dataset
from harness.errors import InputError
from harness.reporting.comparison import compare_runs
from harness.reporting.leaderboard import COLUMNS, leaderboard_rows, write_leaderboard
from harness.runs.answers import Predictor, score_file, score_function
from harness.runs.benchmark import Benchmark
from harness.runs.folder import Run, find_run, read_runs
from harness.runs.predicting import predict_cases
from harness.runs.running import Evaluation
from harness.runs.settings import RunSettings, make_plan
from harness.runs.train import TrainSettings
from harness.runs.train import train as train_by_name

__all__ = [
    "compare", "evaluate", "leaderboard", "load_dataset", "predict", "predictions", "score",
    "train",
]  # fmt: skip


def evaluate(
    model: str | Sequence[str] | Predictor = (),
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
    if callable(model):
        options = RunSettings.parse(flags)
        if suite or options.dry_run:
            raise InputError("A function takes no suite and no dry_run.")
        label = name or getattr(model, "__name__", "<unnamed>")
        if not name and label.startswith("<"):
            raise InputError("Give this function a name=, or its run would replace another's.")
        return _rows([score_function(Benchmark(options, loaded), model, label)], options.results)
    plan = make_plan(suite, flags | ({"model": model} if model else {}))
    evaluation = Evaluation(plan, loaded)
    if plan.settings.dry_run:
        return pd.DataFrame(map(asdict, evaluation.estimates()))
    runs = list(evaluation.runs())
    rows = _rows(runs, plan.settings.results) if runs else pd.DataFrame()
    evaluation.raise_failures()
    return rows


def score(
    file: str | Path, dataset: str | Path | Dataset, name: str, **settings: Any
) -> pd.DataFrame:
    """Align and score a file of replies or predictions."""
    loaded, flags = _with_dataset(dataset, settings)
    options = RunSettings.parse(flags)
    return _rows([score_file(Benchmark(options, loaded), Path(file), name)], options.results)


def train(architecture: str, dataset: str | Path, **settings: Any) -> str:
    """Train a model, and return the spec that runs it."""
    folder, _ = train_by_name(architecture, TrainSettings.parse(settings | {"dataset": dataset}))
    return f"trained/{folder.path.name}"


def predict(
    model: str, cases: Sequence[Case], dataset: str | Path | Dataset | None = None, **settings: Any
) -> list[Prediction]:
    """Charges for new cases. An LLM takes its candidate charges from `dataset`."""
    loaded = load_dataset(dataset) if isinstance(dataset, str | Path) else dataset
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
    comparison = compare_runs(find_run(Path(results), a), find_run(Path(results), b), subset)
    return pd.DataFrame.from_dict({k: asdict(v) for k, v in comparison.metrics.items()}, "index")


def _with_dataset(
    dataset: str | Path | Dataset | None, settings: dict[str, Any]
) -> tuple[Dataset | None, dict[str, Any]]:
    if isinstance(dataset, Dataset):
        return dataset, settings | {"dataset": dataset.source or dataset.name}
    return None, settings | ({"dataset": dataset} if dataset else {})


def _rows(runs: Sequence[Run], results: Path) -> pd.DataFrame:
    write_leaderboard(results)
    rows = [row for row in leaderboard_rows(runs) if row["source"] == "measured"]
    return pd.DataFrame(rows, columns=list(COLUMNS))
