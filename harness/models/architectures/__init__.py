"""The architectures. Each module or folder here is one, and names its class `ARCHITECTURE`."""

import pkgutil
from importlib import import_module
from pathlib import Path

from harness.cases import Dataset
from harness.errors import InputError, did_you_mean
from harness.models.base import Architecture, Model
from harness.models.recipe import Need, Recipe, Values
from harness.options import flag
from harness.plugins import is_users, users_plugin

NAMES = [module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__)]


def find_architecture(spec: str) -> Architecture:
    """One of ours by its name, or a user's as FILE.py:NAME."""
    if is_users(spec):
        plugin = users_plugin(spec)
        if not (isinstance(plugin.function, type) and issubclass(plugin.function, Model)):
            raise InputError(
                f"{plugin.name} is no architecture. Make it a subclass of "
                "harness.models.network.Classifier, as in docs/training.md."
            )
        path = Path(spec.rpartition(":")[0]).expanduser()
        return Architecture(plugin.name, plugin.function, plugin.source, str(path))
    if spec not in NAMES:
        raise InputError(
            f'"{spec}" is not an architecture.{did_you_mean(spec, NAMES)} '
            f"There are: {', '.join(NAMES)}, or your own as FILE.py:NAME."
        )
    return Architecture(spec, import_module(f"{__name__}.{spec.replace('-', '_')}").ARCHITECTURE)


def complete_recipe(
    architecture: Architecture, asked: Values, dataset: Dataset, device: str | None
) -> Recipe:
    """Fill in the defaults, after refusing a dataset or a setting that does not suit."""
    recipe_type = architecture.recipe_type
    if unused := set(asked) - set(recipe_type.model_fields):
        raise InputError(f"{architecture.name} has no use for {flag(min(unused))}. Leave it out.")
    if not asked.get("extra") and (idle := {"extra_weight", "extra_order"} & set(asked)):
        raise InputError(f"{flag(min(idle))} needs --extra.")
    train = dataset.splits.get("train", ())
    if not train or not all(example.charges for example in train):
        raise InputError(
            f"{dataset.name} has no labelled training split. `harness data split` makes one from "
            "a file of labelled cases."
        )
    recipe = recipe_type.parse({**recipe_type.defaults(dataset, asked, device), **asked})
    present = _offers(dataset)
    if missing := [need for need in present if need in recipe.needs and not present[need]]:
        raise InputError(
            f"{architecture.name} needs {' and '.join(missing)}, which {dataset.name} lacks. "
            "docs/datasets.md shows how to give them; encoder and tfidf-svm need only charges."
        )
    return recipe


def _offers(dataset: Dataset) -> dict[Need, bool]:
    train = dataset.splits["train"]
    return {
        "crime elements": any(any(example.elements.values()) for example in train),
        "sentence labels": any(example.sentence_charges for example in train),
        "categories": all(charge.category for charge in dataset.charges),
        "definitions": all(charge.definition for charge in dataset.charges),
    }
