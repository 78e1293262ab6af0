"""Models on the Hugging Face hub or in a local folder."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.errors import InputError
from harness.files import digest


def pin_revision(model: str, revision: str | None = None) -> str:
    """The commit that a hub model's revision names, or a fingerprint of a local folder."""
    if Path(model).is_dir():
        files = sorted(path for path in Path(model).iterdir() if path.is_file())
        return digest([(path.name, path.stat().st_size, path.stat().st_mtime) for path in files])
    from huggingface_hub import hf_hub_download

    with loading(model):
        return Path(hf_hub_download(model, "config.json", revision=revision)).parent.name


@contextmanager
def loading(model: str) -> Iterator[None]:
    """Turn the many ways in which a model fails to load into one message."""
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:400]
        raise InputError(
            f'Cannot load "{model}". Give the id of a Hugging Face model or the path of a '
            f"model folder. {type(error).__name__}: {cause}"
        ) from None
