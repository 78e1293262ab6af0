"""What every check works with: the device, tiny models, and a measure of disagreement."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch

from benchmarks.gpu_check.tiny import write_chat_model, write_encoder
from harness.cases import Dataset
from harness.datasets import load_dataset

FULL_PRECISION = 0.01
"""The relative error allowed in fp32. cuDNN's recurrent layers round to TF32."""
HALF_PRECISION = 0.2
FAINT = 0.01
"""An array below this share of the largest one's norm is mostly rounding."""


@dataclass
class Bench:
    device: str
    folder: Path

    @cached_property
    def demo(self) -> Dataset:
        return load_dataset("demo")

    @cached_property
    def encoder(self) -> str:
        return str(write_encoder(self.folder / "encoder", self.demo, num_hidden_layers=3))

    @cached_property
    def chat_model(self) -> str:
        return str(write_chat_model(self.folder / "chat", self.demo))


@contextmanager
def in_float32() -> Iterator[None]:
    """Work as on hardware that has no bf16."""
    with (
        patch.object(torch.cuda, "is_bf16_supported", lambda **_: False),
        patch.object(torch.cpu, "get_capabilities", dict, create=True),
    ):
        yield


def agreement(
    what: str, found: Mapping[str, np.ndarray], expected: Mapping[str, np.ndarray], allowed: float
) -> str:
    """The largest relative error among the arrays, in words. Raises if it is over `allowed`."""
    if differing := found.keys() ^ expected.keys():
        raise AssertionError(f"{what}: only one side has {sorted(differing)}")
    norms = {name: float(np.linalg.norm(values)) for name, values in expected.items()}
    if not (floor := FAINT * max(norms.values())) > 0:
        raise AssertionError(f"{what}: the expected numbers are all zero, or not finite")
    errors = {
        name: np.nan_to_num(np.linalg.norm(found[name] - values), nan=np.inf)
        / max(norms[name], floor)
        for name, values in expected.items()
    }
    worst = max(errors, key=errors.__getitem__)
    if errors[worst] > allowed:
        raise AssertionError(f"{what}: {worst} is off by {errors[worst]:.1e}, over {allowed}")
    return f"{what} {errors[worst]:.0e}"
