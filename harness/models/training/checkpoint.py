"""The state of a training that is under way, in one safetensors file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import nn

from harness.files import replacing
from harness.models.base import Arrays
from harness.models.training.folder import START_AGAIN, reading
from harness.progress import note


@dataclass
class Checkpoint:
    step: int = 0
    best_score: float = -1.0
    best: Arrays = field(default_factory=dict)

    def save(
        self, path: Path, learned: Mapping[str, nn.Parameter], optimizer: torch.optim.Optimizer
    ) -> None:
        tensors = {"position": torch.tensor([self.step, self.best_score], dtype=torch.float64)}
        for name, value in learned.items():
            tensors[f"now/{name}"] = value.detach().cpu()
            for key, moment in optimizer.state[value].items():
                tensors[f"{key}/{name}"] = moment.cpu()
        tensors |= {f"best/{name}": torch.from_numpy(value) for name, value in self.best.items()}
        with replacing(path) as draft:
            save_file({name: value.contiguous() for name, value in tensors.items()}, draft)

    @classmethod
    def resume(
        cls, path: Path, learned: Mapping[str, nn.Parameter], optimizer: torch.optim.Optimizer
    ) -> "Checkpoint":
        """Restore the weights and the optimizer from `path`, or start anew if it is absent."""
        if not path.exists():
            return cls()
        with reading(path, START_AGAIN):
            tensors = load_file(path)
        step, best_score = tensors.pop("position").tolist()
        state = cls(int(step), best_score)
        for key, tensor in tensors.items():
            part, name = key.split("/")
            if part == "now":
                learned[name].data.copy_(tensor)
            elif part == "best":
                state.best[name] = tensor.numpy().copy()
            else:
                optimizer.state[learned[name]][part] = tensor.to(learned[name].device, copy=True)
        note(f"Resuming at step {state.step}.")
        return state
