"""A trained model's runs."""

import time
from collections.abc import Iterator

from harness.cases import Dataset, Example, Prediction
from harness.errors import InputError, did_you_mean
from harness.models.architectures import variants_of
from harness.models.base import Arrays
from harness.models.extraction import extraction_scores
from harness.models.folder import ModelFolder, ModelInfo, model_folders
from harness.models.trained import TrainedModel
from harness.progress import note
from harness.runs.answers import resolve_charges
from harness.runs.benchmark import Benchmark
from harness.runs.folder import Run
from harness.runs.settings import RunSettings

PREFIX = "trained/"
EVERY_MODEL = "trained/*"
STANDARD = "standard"
MOST_SEEN = 0.05


def load_trained(spec: str, settings: RunSettings) -> TrainedModel:
    folder = ModelFolder.named(settings.models, spec.removeprefix(PREFIX))
    return TrainedModel(folder, settings.device)


def fitting_specs(benchmark: Benchmark, settings: RunSettings) -> list[str]:
    dataset, specs = benchmark.dataset, []
    for folder in model_folders(settings.models):
        spec = PREFIX + folder.path.name
        try:
            if set(folder.info().charges) == set(dataset.charge_names):
                _count_seen(TrainedModel(folder), benchmark, settings)
                specs.append(spec)
        except InputError as error:
            note(f"Skipping {spec}: {error}")
    if not specs:
        raise InputError(
            f"{settings.models} holds no trained model for {dataset.name}. A quick one: "
            f"harness train tfidf-svm --dataset {settings.dataset}"
        )
    return specs


def trained_runs(spec: str, settings: RunSettings, benchmark: Benchmark) -> Iterator[Run]:
    trained = load_trained(spec, settings)
    info, dataset = trained.info, benchmark.dataset
    _check_charges(spec, info, dataset)
    seen = _count_seen(trained, benchmark, settings)
    listed = {name: name for name in dataset.charge_names or info.charges}
    passes: dict[bool, tuple[list[Arrays], float]] = {}  # ablations reuse the standard pass
    for variant in _variants(spec, info, settings):
        oracle = variant == "oracle"
        if oracle not in passes:
            shown = benchmark.with_elements() if oracle else [Example(c) for c in benchmark.cases]
            started = time.monotonic()
            passes[oracle] = trained.outputs(shown), time.monotonic() - started
        outputs, seconds = passes[oracle]
        predictions = trained.predictions(benchmark.cases, outputs, variant)
        details: dict[str, object] = {
            "device": trained.model.hardware,
            "command": info.command,
            "seen_in_training": seen,
        }
        if "oracle" in variants_of(info.architecture, info.recipe) and not variant:
            details["extraction"] = _report_extraction(benchmark, predictions)
        yield benchmark.record(
            [resolve_charges(listed.get, prediction) for prediction in predictions],
            [*info.recipe.variant, variant],
            model=spec,
            method="trained",
            seed=info.recipe.seed,
            settings={
                "architecture": info.architecture,
                "recipe": info.recipe.model_dump(exclude_none=True),
                "revisions": info.revisions,
                "weights_hash": trained.weights_hash,
            },
            details=details,
            seconds=round(seconds, 1),
        )


def _count_seen(trained: TrainedModel, benchmark: Benchmark, settings: RunSettings) -> int:
    """How many scored cases the model was trained on. Benchmarks repeat a few; many is a leak."""
    seen = trained.count_seen(example.case for example in benchmark.examples if example.charges)
    if settings.split != "train" and seen > max(1, MOST_SEEN * len(benchmark.examples)):
        raise InputError(
            f"It was trained on {seen} of these {len(benchmark.examples)} cases, so its score "
            f"would mislead. Score it on a held-out split of {trained.info.dataset}, or train "
            "it on this dataset's own training split."
        )
    return seen


def _report_extraction(benchmark: Benchmark, predictions: list[Prediction]) -> object:
    scores = extraction_scores(benchmark.examples, benchmark.restore(predictions))
    for subset, f1 in scores.items():
        levels = f"{f1['sentence']} by clause, {f1['token']} by character"
        note(f"Element extraction F1, {subset}: {levels}")
    return scores


def _variants(spec: str, info: ModelInfo, settings: RunSettings) -> list[str]:
    offered = (STANDARD, *variants_of(info.architecture, info.recipe))
    for variant in settings.variant:
        if variant not in offered:
            raise InputError(
                f'{spec} has no variant "{variant}".{did_you_mean(variant, offered)} '
                f"It has: {', '.join(offered)}."
            )
    return [v * (v != STANDARD) for v in dict.fromkeys(settings.variant or [STANDARD])]


def _check_charges(spec: str, info: ModelInfo, dataset: Dataset) -> None:
    if not dataset.charges:
        return
    unknown = [name for name in dataset.charge_names if name not in info.charges]
    if len(unknown) == len(dataset.charges):
        raise InputError(
            f"{spec} was trained on {info.dataset}, and knows none of the charges of "
            f"{dataset.name}. Choose the dataset with --dataset."
        )
    if unknown:
        note(f"{spec} cannot give {len(unknown)} of the charges, such as {unknown[0]}.")
