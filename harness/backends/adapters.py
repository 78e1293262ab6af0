"""What an in-process model is made of: a whole model, or a LoRA adapter on its base."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.errors import InputError
from harness.hub import ADAPTER_CONFIG, Token, loading, pin_revision, read_file


@dataclass(frozen=True)
class Pinned:
    name: str
    revision: str

    @property
    def is_folder(self) -> bool:
        return Path(self.name).is_dir()

    @property
    def arguments(self) -> dict[str, str]:
        """For `from_pretrained`. A folder's revision is only our fingerprint of it."""
        return {} if self.is_folder else {"revision": self.revision}


@dataclass(frozen=True)
class Adapter(Pinned):
    rank: int
    """The highest among its layers."""

    def fetch(self, token: Token) -> str:
        """The folder that holds it on this machine."""
        if self.is_folder:
            return self.name
        from huggingface_hub import snapshot_download

        with loading(self.name):
            return snapshot_download(
                self.name, revision=self.revision, token=token, allow_patterns="adapter_*"
            )


@dataclass(frozen=True)
class Parts:
    base: Pinned
    tokenizer: Pinned
    adapter: Adapter | None = None

    @property
    def identity(self) -> dict[str, str]:
        named = self.adapter or self.base
        identity = {"model": named.name, "revision": named.revision}
        if self.adapter:
            identity |= {"base_model": self.base.name, "base_revision": self.base.revision}
        return identity


def find_parts(name: str, revision: str | None, token: Token) -> Parts:
    """An adapter names its base and that one's revision, and may bring its own tokenizer."""
    named = Pinned(name, pin_revision(name, revision, token))
    config = adapter_config(named, token)
    if config is None:
        return Parts(named, named)
    match config:
        case {"peft_type": "LORA", "base_model_name_or_path": str(base_name), "r": int(rank)}:
            ranks = [rank, *(config.get("rank_pattern") or {}).values()]
        case _:
            raise InputError(
                f'The {ADAPTER_CONFIG} of "{name}" must give "peft_type": "LORA", "r" and '
                '"base_model_name_or_path". Merge any other adapter into its base model with '
                "peft's merge_and_unload(), and save that and the tokenizer to a folder."
            )
    try:
        base = Pinned(base_name, pin_revision(base_name, config.get("revision"), token))
    except InputError as error:
        raise InputError(f'The {ADAPTER_CONFIG} of "{name}" names its base. {error}') from None
    with loading(name):
        has_tokenizer = bool(read_file(name, "tokenizer_config.json", named.revision, token))
    return Parts(base, named if has_tokenizer else base, Adapter(name, named.revision, max(ranks)))


def adapter_config(model: Pinned, token: Token = None) -> Any:
    """None for a whole model."""
    with loading(model.name):
        text = read_file(model.name, ADAPTER_CONFIG, model.revision, token)
        return json.loads(text) if text else None
