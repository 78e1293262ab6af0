"""Training by name, as the command and the Python API both do."""

import shlex
from pathlib import Path

from harness.models.folder import ModelFolder
from harness.models.info import ModelInfo
from harness.models.recipe import Recipe
from harness.options import flag
from harness.runs.benchmark import load_with_notes
from harness.runs.settings import MODELS_FOLDER, Source

TEMPERATURES = (0.1, 0.05, 0.01)


class TrainSettings(Recipe):
    dataset: Source = "demo"
    """demo, mud, aci, or a folder with a training split"""
    name: str | None = None
    """the model's name (default: ARCHITECTURE-DATASET, then any variant and seed)"""
    models: Path = MODELS_FOLDER
    """folder of trained models"""
    device: str | None = None
    """such as cpu or cuda:1 (default: a GPU where there is one)"""
    search_temperature: bool = False
    """ejudge: train once for each τ of the paper's grid, and keep the best on dev"""
    overwrite: bool = False
    """replace finished weights of that name"""


def train(architecture: str, settings: TrainSettings) -> tuple[ModelFolder, ModelInfo | None]:
    from harness.models.training import train_model

    dataset = load_with_notes(settings.dataset)
    recipe = Recipe.parse(settings.model_dump(include=set(Recipe.model_fields)))
    seed = [f"seed{recipe.seed}"] if recipe.seed else []
    name = settings.name or "-".join([architecture, dataset.name, *recipe.variant, *seed])
    folder = ModelFolder.named(settings.models, name)
    command = _command(architecture, settings)
    searched = [recipe.model_copy(update={"temperature": value}) for value in TEMPERATURES]
    candidates = searched if settings.search_temperature else [recipe]
    return folder, train_model(
        architecture, dataset, candidates, folder, command, settings.device, settings.overwrite
    )


def _command(architecture: str, settings: TrainSettings) -> str:
    words = ["harness", "train", architecture, "--dataset", settings.dataset]
    chosen = settings.model_dump(exclude_defaults=True, exclude={"dataset", "overwrite", "device"})
    for name, value in chosen.items():
        if isinstance(value, bool):
            words.append(flag(name if value else f"no_{name}"))
        else:
            words += [flag(name), str(value)]
    return shlex.join(words)
