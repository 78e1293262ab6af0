"""A user's architecture is kept with its weights, and runs only where it is known."""

from importlib.util import decode_source
from pathlib import Path

from harness.errors import InputError
from harness.files import cache_folder, digest, write_text
from harness.models.architectures import find_architecture
from harness.models.base import Architecture
from harness.models.training.folder import reading
from harness.plugins import is_users

CODE_FILE = "architecture.py"


def keep_code(architecture: Architecture, weights: Path) -> None:
    if architecture.source:
        write_text(weights / CODE_FILE, architecture.source)
        write_text(_mark_of(architecture.source), architecture.name)


def stored_architecture(name: str, weights: Path) -> Architecture:
    """Opening somebody else's model must not run their code."""
    if not is_users(name):
        return find_architecture(name)
    file, _, class_name = name.rpartition(":")
    with reading(weights / CODE_FILE) as path:
        source = path.read_text(encoding="utf-8")
    own_copy = Path(Path(file).name)
    is_at_hand = own_copy.is_file() and decode_source(own_copy.read_bytes()) == source
    if not (_mark_of(source).exists() or is_at_hand):
        raise InputError(
            f"{weights.parent} has code of its own, which was not trained with on this machine. "
            f"Read {path} and, if you trust it, copy it to ./{own_copy}."
        )
    return find_architecture(f"{path}:{class_name}")


def _mark_of(source: str) -> Path:
    return cache_folder() / "trained-with" / digest(source)
