"""A trained model on disk. Git tracks its settings and card, and ignores `weights/`."""

import json
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from harness.cases import Case
from harness.datasets import text_key
from harness.errors import InputError, did_you_mean
from harness.files import digest, replace_folder, set_aside, write_json, write_text
from harness.models.recipe import Recipe

FORMAT_VERSION = 1
INFO_FILE = "model.json"
SEEN_FILE = "seen.json"
"""The fingerprints of the training cases."""
FORMER_SET_ASIDE = "weights.old"
"""Where release 0.1.0 kept the weights that it was replacing."""


class ModelInfo(BaseModel, frozen=True):
    format_version: int = FORMAT_VERSION
    architecture: str
    dataset: str
    command: str
    recipe: Recipe
    revisions: dict[str, str]
    charges: tuple[str, ...]
    multi_label: bool
    members: int
    """How many sets of weights are averaged: one, or one per fold."""
    choice: dict[str, Any]
    dev_scores: dict[str, float]
    hardware: str
    seconds: int
    resumed: bool
    """Whether `seconds` counts only the time since a checkpoint."""
    peak_memory_gb: float | None


def fingerprint(case: Case) -> str:
    return digest(text_key(case.facts))[:16]


def member_path(weights: Path, number: int) -> Path:
    return weights / f"member-{number}.safetensors"


@dataclass(frozen=True)
class ModelFolder:
    path: Path

    @classmethod
    def named(cls, models: Path, name: str) -> "ModelFolder":
        if not re.fullmatch(r"\w[\w .+()-]*", name):
            raise InputError(f'"{name}" cannot name a model. Use letters, digits, "-" and "_".')
        return cls(models / name)

    @property
    def checkpoint(self) -> Path:
        return self.path / "checkpoint"

    @property
    def weights(self) -> Path:
        """The finished weights: the old ones, if a crash came while they were being replaced."""
        current = self.path / "weights"
        places = (current, set_aside(current), self.path / FORMER_SET_ASIDE)
        return next(filter(Path.exists, places), current)

    @property
    def is_trained(self) -> bool:
        return (self.weights / INFO_FILE).exists()

    def info(self) -> ModelInfo:
        path = (self.weights if self.is_trained else self.path) / INFO_FILE
        if not path.exists():
            others = [folder.path.name for folder in model_folders(self.path.parent)]
            raise InputError(
                f"{self.path} holds no trained model.{did_you_mean(self.path.name, others)} "
                "`harness train` makes one."
            )
        try:
            stored = json.loads(path.read_text(encoding="utf-8"))
            if stored["format_version"] > FORMAT_VERSION:
                raise InputError(f"{path} is from a newer release. Upgrade charge-harness.")
            return ModelInfo.model_validate(stored)
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{path} is damaged: {str(error).splitlines()[0]}") from None

    def finish(self, draft: Path, info: ModelInfo, card: str) -> None:
        """Put the weights in `draft` in place, then describe them."""
        stored = info.model_dump(mode="json", exclude={"recipe"})
        stored["recipe"] = info.recipe.model_dump(exclude_none=True)
        write_json(draft / INFO_FILE, stored)
        replace_folder(self.path / "weights", draft)
        write_json(self.path / INFO_FILE, stored)
        write_text(self.path / "README.md", card)
        for leftover in (self.path / FORMER_SET_ASIDE, self.checkpoint):
            shutil.rmtree(leftover, ignore_errors=True)


def model_folders(models: Path) -> list[ModelFolder]:
    return [ModelFolder(path.parent) for path in sorted(models.glob(f"*/{INFO_FILE}"))]
