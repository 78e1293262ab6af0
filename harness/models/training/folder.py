"""A trained model on disk. Git tracks its settings and card, and ignores `weights/`."""

import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError
from safetensors import SafetensorError

from harness.errors import InputError, did_you_mean
from harness.files import checksum, replace_folder, set_aside, write_json, write_text
from harness.models.training.info import FORMAT_VERSION, ModelInfo

INFO_FILE = "model.json"
CHARGES_FILE = "charges.json"
CARD_FILE = "README.md"
CARD_MARK = f"`{INFO_FILE}` holds every setting."
"""Every card says this, which tells it from anybody else's README."""
IGNORED = ".gitignore\n*.lock\ncheckpoint/\n"
FORMER_SET_ASIDE = "weights.old"
"""Where release 0.1.0 kept the weights that it was replacing."""

TRAIN_AGAIN = "Restore it, or train the model again with --overwrite."
START_AGAIN = "Delete the model's checkpoint folder, and train it again."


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
    def checkpoint_marker(self) -> Path:
        """Says which settings and data the checkpoint is of."""
        return self.checkpoint / "fingerprint.json"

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
        with reading(path):
            stored = json.loads(path.read_bytes())
            if stored["format_version"] > FORMAT_VERSION:
                raise InputError(f"{path} is from a newer release. Upgrade charge-harness.")
            return ModelInfo.model_validate(stored)

    def check_writable(self, overwrite: bool) -> None:
        """Refuse to replace what no training wrote, or finished weights unless asked to."""
        if foreign := self._foreign_files():
            raise InputError(
                f"{foreign[0]} is no part of a trained model, and training would replace it. "
                "Choose another --name, or move it away."
            )
        if self.is_trained and not overwrite:
            raise InputError(
                f"{self.path} holds finished weights. Choose another --name, or add --overwrite."
            )

    def ignore_weights(self) -> None:
        """Some weights hold case text, so keep them out of whatever repository this is."""
        write_text(self.path / ".gitignore", f"{IGNORED}*weights*/\n")

    def finish(self, draft: Path, info: ModelInfo, card: str) -> None:
        """Put the weights in `draft` in place, then describe them."""
        stored = info.model_dump(mode="json") | {"fingerprint": info.fingerprint}
        write_json(draft / INFO_FILE, stored)
        replace_folder(self.path / "weights", draft)
        write_json(self.path / INFO_FILE, stored)
        write_text(self.path / CARD_FILE, card)
        for leftover in (self.path / FORMER_SET_ASIDE, self.checkpoint):
            shutil.rmtree(leftover, ignore_errors=True)

    def _foreign_files(self) -> list[Path]:
        if self.path.is_file():
            return [self.path]
        is_model = self.is_trained or _says(self.path / CARD_FILE, CARD_MARK)
        is_model = is_model or _says(self.path / INFO_FILE, '"dev_scores"')
        is_own = {
            CARD_FILE: _says(self.path / CARD_FILE, CARD_MARK),
            ".gitignore": _says(self.path / ".gitignore", IGNORED),
            "checkpoint": self.checkpoint_marker.exists() or is_model,
        } | dict.fromkeys([INFO_FILE, "weights", FORMER_SET_ASIDE], is_model)
        doubtful = [self.path / name for name, own in is_own.items() if not own]
        return list(filter(_holds_anything, doubtful))


def model_folders(models: Path) -> list[ModelFolder]:
    folders = map(ModelFolder, sorted(models.glob("*/")))
    return [one for one in folders if one.is_trained or (one.path / INFO_FILE).exists()]


def checksums_of(weights: Path) -> dict[str, str]:
    paths = (path for path in weights.rglob("[!.]*") if path != weights / INFO_FILE)
    names = sorted(path.relative_to(weights).as_posix() for path in paths if path.is_file())
    return {name: checksum(weights / name) for name in names}


@contextmanager
def reading(path: Path, remedy: str = TRAIN_AGAIN) -> Iterator[Path]:
    """Turn whatever is wrong with one of a model's files into one message."""
    try:
        yield path
    except FileNotFoundError:
        raise InputError(f"{path} is missing. {remedy}") from None
    except (ValueError, KeyError, TypeError, OSError, RuntimeError, SafetensorError) as error:
        raise InputError(f"{path} is damaged: {_problem(error)}. {remedy}") from None


def _problem(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return " ".join([*map(str, first["loc"]), first["msg"]])
    if isinstance(error, KeyError):
        return f"it lacks {error}"
    return str(error).partition("\n")[0].rstrip(".")


def _says(path: Path, text: str) -> bool:
    return path.is_file() and text in path.read_text(encoding="utf-8", errors="replace")


def _holds_anything(path: Path) -> bool:
    if path.is_dir():  # a draft is what a killed training leaves
        return any(inner.suffix != ".draft" for inner in path.iterdir())
    return path.exists() and path.stat().st_size > 0
