"""Where files live, and writing them so that a crash leaves no half file."""

import hashlib
import json
import os
import uuid
from collections.abc import Iterable, Iterator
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


def write_text(path: Path, text: str, encoding: str = "utf-8") -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding=encoding, newline="")


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, ensure_ascii=False, indent=2) + "\n")


def digest(value: object) -> str:
    """The SHA-256 of a JSON value. Key order counts, as it does in a schema."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def file_digest(paths: Iterable[Path]) -> str:
    hashes = []
    for path in paths:
        with path.open("rb") as file:
            hashes.append(hashlib.file_digest(file, "sha256").hexdigest())
    return digest(hashes)
