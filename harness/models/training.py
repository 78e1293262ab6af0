"""Training a model from start to finished folder, resuming where an earlier try stopped."""

import shutil
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import AcquireReturnProxy, FileLock, Timeout
from safetensors.numpy import load_file, save_file

from harness.cases import Dataset
from harness.errors import InputError
from harness.files import digest, replacing, write_json
from harness.hub import pin_revision
from harness.models.architectures import complete_recipe, find_architecture
from harness.models.base import Arrays, Choice, Model, Task
from harness.models.calibration import calibrate
from harness.models.card import model_card
from harness.models.folder import CHARGES_FILE, START_AGAIN, ModelFolder, checksums_of, reading
from harness.models.info import Calibration, ModelInfo, member_file
from harness.models.items import items_of
from harness.models.leaks import describe_left_out, without_leaks
from harness.models.processes import process_group, rank, wait_for_all, world_size
from harness.models.recipe import Recipe
from harness.models.seen import write_seen
from harness.models.selection import Fold, choose, folds_of, merit, unlabelled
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


def train_model(
    architecture: str,
    dataset: Dataset,
    candidates: Sequence[Recipe],
    folder: ModelFolder,
    command: str,
    device: str | None = None,
    overwrite: bool = False,
) -> ModelInfo | None:
    """Train each candidate, and finish `folder` with the one that does best on held-out cases.

    Under a launcher, only the first process returns the result.
    """
    recipes = [complete_recipe(architecture, asked, dataset, device) for asked in candidates]
    folder.check_writable(overwrite)
    dataset, left_out = without_leaks(dataset)
    folds = folds_of(dataset, recipes[0])
    if left_out and not rank():
        note(describe_left_out(left_out, cross_validated=len(folds) > 1))
    pretrained = {recipes[0].encoder, recipes[0].entity_model} - {"none"}
    revisions = {name: pin_revision(name) for name in sorted(filter(None, pretrained))}
    tasks = [
        Task(architecture, r, dataset.charges, dataset.multi_label, revisions) for r in recipes
    ]
    with ExitStack() as stack:
        device = stack.enter_context(process_group(device))
        if not rank():
            stack.enter_context(_lock(folder))
            _open_checkpoint(folder, digest(repr((tasks, folds))), overwrite)
        wait_for_all()
        started = time.monotonic()
        resumed = any(folder.checkpoint.rglob("*.safetensors"))
        trials = [
            _train_task(task, folds, folder.checkpoint / str(number) / "weights", device)
            for number, task in enumerate(tasks)
        ]
        if rank():
            return None
        best = max(filter(None, trials), key=lambda t: merit(t.scores, dataset.multi_label))
        processes = [f"{world_size()} processes"] if world_size() > 1 else []
        info = ModelInfo(
            architecture=architecture,
            dataset=dataset.name,
            command=command,
            recipe=best.recipe,
            revisions=revisions,
            charges=dataset.charge_names,
            multi_label=dataset.multi_label,
            members=len(folds),
            choice=best.choice,
            calibrations=best.calibrations,
            dev_scores={name: round(value, 2) for name, value in best.scores.items()},
            left_out=left_out,
            hardware=", ".join([best.hardware, *processes]),
            seconds=round(time.monotonic() - started),
            resumed=resumed,
            peak_memory_gb=_peak_memory_gb(),
            checksums=checksums_of(best.weights),
        )
        folder.finish(best.weights, info, model_card(folder.path.name, info))
        return info


def _train_task(task: Task, folds: list[Fold], draft: Path, device: str | None) -> _Trial | None:
    model = find_architecture(task.architecture).load()(task, device)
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
        for variant in ("", *find_architecture(task.architecture).variants)
        if variant != "oracle"  # its outputs are not these
    }
    model.save_assets(draft)
    write_json(draft / CHARGES_FILE, [asdict(charge) for charge in task.charges])
    train, dev = (folds[0].train, held_out) if len(folds) == 1 else (held_out, [])
    write_seen(draft, [example.case for example in train], [example.case for example in dev])
    return _Trial(task.recipe, draft, choice, calibrations, scores, model.hardware)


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
        note(f"Fold {number + 1}: {len(fold.train)} cases to learn from, {len(fold.dev)} held out.")
        model.fit(items_of(fold.train), dev_score, draft.parent / f"fold-{number}.safetensors")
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
