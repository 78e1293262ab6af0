"""Where files live, and writing them so that a crash leaves no half file."""

import glob
import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path


def data_folder() -> Path:
    return _folder("HARNESS_DATA", "data")


def cache_folder() -> Path:
    return _folder("HARNESS_CACHE", "replies")


def _folder(variable: str, default: str) -> Path:
    chosen = os.environ.get(variable)
    return Path(chosen).expanduser() if chosen else user_cache_path("charge-harness") / default


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft path that takes `path`'s place once the block has written it whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.draft")
    try:
        yield draft
        with draft.open("r+b") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def replacing_folder(folder: Path) -> Iterator[Path]:
    """Yield an empty draft that takes `folder`'s place once the block has filled it."""
    draft = folder.with_name(f".{folder.name}.draft")
    with _recovering(folder):
        draft.mkdir()
        yield draft
        _swap(folder, draft)


def replace_folder(folder: Path, new: Path) -> None:
    """Move `new` to `folder`'s place. If that fails, both stay where they were."""
    with _recovering(folder):
        _swap(folder, new)


def _swap(folder: Path, new: Path) -> None:
    """No portable call swaps two folders, so the old one steps aside until the new one is in."""
    if folder.exists():
        folder.rename(set_aside(folder))
    new.rename(folder)


@contextmanager
def _recovering(folder: Path) -> Iterator[None]:
    recover_folders(folder.parent, glob.escape(folder.name))
    try:
        yield
    finally:
        recover_folders(folder.parent, glob.escape(folder.name))


def set_aside(folder: Path) -> Path:
    """Where a folder waits, whole, while it is being replaced."""
    return folder.with_name(f".{folder.name}.replaced")


def recover_folders(parent: Path, pattern: str = "*") -> None:
    """Undo what a killed process left half replaced. No other process may be replacing them."""
    for draft in list(parent.glob(f".{pattern}.draft/")):
        shutil.rmtree(draft)
    for replaced in list(parent.glob(f".{pattern}.replaced/")):
        folder = replaced.with_name(replaced.stem[1:])
        if folder.exists():  # as a draft, it can never be put back half deleted
            shutil.rmtree(replaced.rename(replaced.with_suffix(".draft")))
        else:
            replaced.rename(folder)


def write_text(path: Path, text: str, encoding: str = "utf-8") -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding=encoding, newline="")


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, ensure_ascii=False, indent=2) + "\n")


def digest(value: object) -> str:
    """The SHA-256 of a JSON value. Key order counts, as it does in a schema."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
