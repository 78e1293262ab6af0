"""Models on the Hugging Face hub or in a local folder."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.errors import HarnessError, InputError, one_line
from harness.files import digest
from harness.proxies import spell_out_socks

Token = str | bool | None

ADAPTER_CONFIG = "adapter_config.json"


def pin_revision(model: str, revision: str | None = None, token: Token = None) -> str:
    """The commit that a hub model's revision names, or a fingerprint of a local folder."""
    if Path(model).is_dir():
        files = sorted(path for path in Path(model).iterdir() if path.is_file())
        return digest([(path.name, path.stat().st_size, path.stat().st_mtime) for path in files])
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    with loading(model):
        try:
            path = hf_hub_download(model, "config.json", revision=revision, token=token)
        except EntryNotFoundError:
            path = hf_hub_download(model, ADAPTER_CONFIG, revision=revision, token=token)
        return Path(path).parent.name


def chat_template(model: str, revision: str, token: Token = None) -> str:
    """Its text, or none, read without the seconds that loading a tokenizer takes."""
    with loading(model):
        config = json.loads(read_file(model, "tokenizer_config.json", revision, token) or "{}")
        if template := config.get("chat_template"):
            return str(template)  # it may be a list of named ones
        own_files = ("chat_template.jinja", "chat_template.json")
        texts = (read_file(model, name, revision, token) for name in own_files)
        return next(filter(None, texts), "")


@contextmanager
def loading(model: str) -> Iterator[None]:
    """Turn the many ways in which a model fails to load into one message."""
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    # On a GPU, transformers would fetch and run code that no run records, and fail offline.
    os.environ.setdefault("USE_HUB_KERNELS", "0")
    spell_out_socks()
    try:
        yield
    except (HarnessError, MemoryError):
        raise
    except Exception as error:
        raise InputError(
            f'Cannot load "{model}". Give the id of a Hugging Face model or the path of a '
            f"model folder. {one_line(error)}"
        ) from None


def read_file(model: str, name: str, revision: str, token: Token) -> str:
    """One of the model's files, or nothing if it has no such file."""
    if Path(model).is_dir():
        path = Path(model, name)
        return path.read_text(encoding="utf-8") if path.exists() else ""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    try:
        path = Path(hf_hub_download(model, name, revision=revision, token=token))
    except EntryNotFoundError:
        return ""
    return path.read_text(encoding="utf-8")
