"""Training by name, as the command and the Python API both do."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, NonNegativeInt

from harness.models.architectures import complete_recipe
from harness.models.base import Architecture
from harness.models.recipe import Values
from harness.models.training.folder import ModelFolder
from harness.models.training.info import ModelInfo
from harness.options import Options, flag, listed
from harness.runs.benchmark import load_with_notes
from harness.runs.settings import MODELS_FOLDER, Source


class TrainSettings(Options):
    """What every training takes. The rest is its architecture's recipe."""

    dataset: Source = "demo"
    """demo, mud, aci, or a folder with a training split"""
    seed: Annotated[tuple[NonNegativeInt, ...], BeforeValidator(listed)] = ()
    """seed for the first weights, the folds and the order of batches; repeat it for a model each"""
    name: str | None = None
    """the model's name (default: ARCHITECTURE-DATASET, then any variant and seed)"""
    models: Path = MODELS_FOLDER
    """folder of trained models"""
    device: str | None = None
    """such as cpu or cuda:1 (default: a GPU where there is one)"""
    overwrite: bool = False
    """replace finished weights of that name"""


def train(
    architecture: Architecture, given: Values
) -> Iterator[tuple[ModelFolder, ModelInfo | None]]:
    """A model for each seed. With several, those that are already finished are kept."""
    from harness.models.training.train import train_model

    given = {key: value for key, value in given.items() if value is not None}
    settings = TrainSettings.parse({k: given[k] for k in TrainSettings.model_fields if k in given})
    asked = {key: value for key, value in given.items() if key not in TrainSettings.model_fields}
    if "extra" in asked:
        asked["extra"] = listed(asked["extra"])
    dataset = load_with_notes(settings.dataset)
    variant = complete_recipe(architecture, asked, dataset, settings.device).variant
    own_name = architecture.name.rpartition(":")[2].lower()
    stem = settings.name or "-".join([own_name, dataset.name, *variant])
    seeds = list(dict.fromkeys(settings.seed or [0]))
    for seed in seeds:
        is_numbered = seed and (len(seeds) > 1 or not settings.name)
        name = f"{stem}-seed{seed}" if is_numbered else stem
        folder = ModelFolder.named(settings.models, name)
        own = settings.model_copy(update={"name": settings.name and name})
        command = _command(architecture, own, {"seed": seed} | asked if seed else asked)
        is_done = folder.is_trained and folder.info().command == command
        if is_done and len(seeds) > 1 and not settings.overwrite:
            yield folder, folder.info()
            continue
        recipe = asked | {"seed": seed}
        info = train_model(
            architecture, dataset, recipe, folder, command, settings.device, settings.overwrite
        )
        yield folder, info


def _command(architecture: Architecture, settings: TrainSettings, asked: Values) -> str:
    spec = architecture.name
    if architecture.source:
        spec = f"{architecture.path}:{spec.rpartition(':')[2]}"
    words = ["harness", "train", spec, "--dataset", settings.dataset]
    placed = settings.model_dump(exclude_defaults=True, include={"name", "models"})
    for name, value in {**asked, **placed}.items():
        if isinstance(value, bool):
            words.append(flag(name if value else f"no_{name}"))
        else:
            words += [word for one in listed(value) for word in (flag(name), str(one))]
    return shlex.join(words)
