"""Training a model from start to finished folder, resuming where an earlier try stopped."""

import shutil
import sys
import time
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import AcquireReturnProxy, FileLock, Timeout
from safetensors.numpy import load_file, save_file

from harness.cases import Dataset
from harness.errors import InputError
from harness.files import digest, replacing, write_json
from harness.hub import pin_revision
from harness.models.architectures import complete_recipe
from harness.models.base import Architecture, Arrays, Choice, Model, Task
from harness.models.inputs.items import items_of
from harness.models.recipe import Recipe, Values
from harness.models.training.calibration import calibrate
from harness.models.training.card import model_card
from harness.models.training.extra import load_extra
from harness.models.training.folder import (
    CHARGES_FILE,
    START_AGAIN,
    ModelFolder,
    checksums_of,
    reading,
)
from harness.models.training.info import Calibration, ModelInfo, member_file
from harness.models.training.leaks import describe_left_out, without_leaks
from harness.models.training.own_code import keep_code
from harness.models.training.processes import join_processes, rank, wait_for_all, world_size
from harness.models.training.seen import write_seen
from harness.models.training.selection import (
    Fold,
    choose,
    folds_of,
    holds_out_dev,
    merit,
    unlabelled,
)
from harness.options import flag
from harness.progress import note

CASES_WORTH_REPORTING = 500
"""With fewer, an epoch is too short for its dev score to be news."""


@dataclass(frozen=True)
class _Trial:
    recipe: Recipe
    weights: Path
    choice: Choice
    calibrations: dict[str, Calibration]
    scores: dict[str, float]
    hardware: str
    departures: list[str]


def train_model(
    architecture: Architecture,
    dataset: Dataset,
    asked: Values,
    folder: ModelFolder,
    command: str,
    device: str | None = None,
    overwrite: bool = False,
) -> ModelInfo | None:
    """Train the recipe's candidates, and finish `folder` with the best on held-out cases.

    Under a launcher, only the first process returns the result.
    """
    recipe = complete_recipe(architecture, asked, dataset, device)
    folder.check_writable(overwrite)
    extra = load_extra(recipe.extra, dataset)
    dataset, left_out = without_leaks(dataset)
    folds = folds_of(dataset, recipe, extra.examples)
    on_dev = holds_out_dev(folds, dataset)
    notes = [describe_left_out(left_out, cross_validated=not on_dev)] if left_out else []
    notes += [*extra.notes, *recipe.notes]
    for text in notes if not rank() else ():
        note(text)
    revisions = {name: pin_revision(name) for name in sorted(recipe.pretrained)}
    tasks = [Task(r, dataset.charges, dataset.multi_label, revisions) for r in recipe.candidates()]
    device = join_processes(device)
    with ExitStack() as stack:
        if not rank():
            stack.enter_context(_lock(folder))
            settings = repr((architecture.name, architecture.source, tasks, folds))
            _open_checkpoint(folder, digest(settings), overwrite)
        wait_for_all()
        started = time.monotonic()
        resumed = any(folder.checkpoint.rglob("*.safetensors"))
        with architecture.blaming():
            trials = [
                _train_task(architecture.build(task, device), folds, folder.checkpoint / str(row))
                for row, task in enumerate(tasks)
            ]
        if rank():
            return None
        finished = list(filter(None, trials))
        best = max(finished, key=lambda trial: merit(trial.scores, dataset.multi_label))
        keep_code(architecture, best.weights)
        processes = [f"{world_size()} processes"] if world_size() > 1 else []
        info = ModelInfo(
            architecture=architecture.name,
            dataset=dataset.name,
            command=command,
            recipe=best.recipe.stored(),
            revisions=revisions,
            charges=dataset.charge_names,
            multi_label=dataset.multi_label,
            members=len(folds),
            choice=best.choice,
            calibrations=best.calibrations,
            dev_scores={name: round(value, 2) for name, value in best.scores.items()},
            left_out=left_out,
            extra_cases=extra.counts,
            hardware=", ".join([best.hardware, *processes]),
            seconds=round(time.monotonic() - started),
            resumed=resumed,
            peak_memory_gb=_peak_memory_gb(),
            checksums=checksums_of(best.weights),
        )
        notes += _describe_search(finished, best, dataset.multi_label)
        card = model_card(
            folder.path.name, info, architecture.summary, notes, best.departures, on_dev
        )
        folder.finish(best.weights, info, card)
        return info


def _describe_search(trials: list[_Trial], best: _Trial, multi_label: bool) -> list[str]:
    recipes = [trial.recipe.stored() for trial in trials]
    varied = [key for key in recipes[0] if any(r[key] != recipes[0][key] for r in recipes)]
    tried = [
        f"`{' '.join(f'{flag(key)} {recipe[key]}' for key in varied)}` "
        f"{merit(trial.scores, multi_label):.1f}{' (kept)' if trial is best else ''}"
        for trial, recipe in zip(trials, recipes, strict=True)
    ]
    return (
        [f"Held-out scores of the settings that were tried: {'; '.join(tried)}."] if varied else []
    )


def _train_task(model: Model, folds: list[Fold], scratch: Path) -> _Trial | None:
    draft = scratch / "weights"
    outputs = [
        o for number, fold in enumerate(folds) for o in _train_fold(model, fold, number, draft)
    ]
    if rank():
        return None
    held_out = [example for fold in folds for example in fold.dev]
    choice, scores = choose(model, held_out, outputs)
    items = items_of(held_out)
    calibrations = {
        variant: calibrate(model, items, outputs, choice | {"variant": variant})
        for variant in ("", *model.recipe.run_variants)
        if variant != "oracle"  # its outputs are not these
    }
    model.save_assets(draft)
    write_json(draft / CHARGES_FILE, [asdict(charge) for charge in model.task.charges])
    train, dev = (folds[0].train, held_out) if len(folds) == 1 else (held_out, [])
    extra = {example.case: None for fold in folds for example in fold.extra}
    write_seen(draft, [*(e.case for e in train), *extra], [example.case for example in dev])
    departures = model.departures()
    return _Trial(model.recipe, draft, choice, calibrations, scores, model.hardware, departures)


def _train_fold(model: Model, fold: Fold, number: int, draft: Path) -> list[Arrays]:
    """Leave the fold's weights in `draft`, and return its outputs on the held-out cases."""
    path = draft / member_file(number)
    dev_items = items_of(unlabelled(fold.dev))
    best: tuple[float, list[Arrays], Arrays] | None = None

    def dev_score() -> float:
        nonlocal best
        outputs = model.outputs(dev_items)
        _, scores = choose(model, fold.dev, outputs)
        score = merit(scores, model.task.multi_label)
        if not best or score >= best[0]:
            best = (score, outputs, model.weights())
        if len(fold.train) >= CASES_WORTH_REPORTING:
            note(f"dev: macro-F1 {scores['macro_f1']:.1f}, case accuracy {scores['case_acc']:.1f}")
        return score

    finished = path.exists()
    wait_for_all()
    if finished:
        with reading(path, START_AGAIN):
            model.load_weights(load_file(path))
    else:
        count = len(fold.train) + len(fold.extra)
        note(f"Fold {number + 1}: {count} cases to learn from, {len(fold.dev)} held out.")
        items = items_of(fold.train) + items_of(fold.extra, is_extra=True)
        model.fit(items, dev_score, draft.parent / f"fold-{number}.safetensors")
    if rank():
        return []
    weights = model.weights()
    with replacing(path) as file:
        save_file(weights, file)
    # After a resume, the best epoch may be one that this process never scored.
    if best and all((weights[name] == value).all() for name, value in best[2].items()):
        return best[1]
    return model.outputs(dev_items)


def _lock(folder: ModelFolder) -> AcquireReturnProxy:
    folder.path.mkdir(parents=True, exist_ok=True)
    try:
        return FileLock(folder.path / "training.lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another process is training {folder.path}.") from None


def _open_checkpoint(folder: ModelFolder, settings: str, overwrite: bool) -> None:
    marker = folder.checkpoint_marker
    if marker.exists() and settings.encode() not in marker.read_bytes():
        if any(folder.checkpoint.rglob("*.safetensors")) and not overwrite:
            raise InputError(
                f"{folder.path} holds an unfinished training with other settings or data. Repeat "
                "its command to resume it, choose another --name, or add --overwrite."
            )
        shutil.rmtree(folder.checkpoint)
    write_json(marker, settings)
    folder.ignore_weights()


def _peak_memory_gb() -> float | None:
    if sys.platform == "win32":
        return None
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9, 1)
