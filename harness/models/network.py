"""What the neural models share: their weights, batched prediction, and the training loop."""

from abc import abstractmethod
from collections.abc import Callable
from pathlib import Path
from random import Random

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from harness.errors import HarnessError
from harness.hardware import choose_device, describe
from harness.models.base import PROBABILITIES, Arrays, Choice, Item, Model, Task
from harness.models.inputs.items import by_case, count_alike, one_per_charge
from harness.models.recipe import NetworkRecipe
from harness.progress import note, progress


class Network(Model, nn.Module):
    recipe: NetworkRecipe
    weight_decay = 0.01
    reads_one_per_charge = False
    """Whether, in an epoch, one defendant stands for all in the case who share their charges."""
    scored_epochs: int | None = None
    """Only so many of the last epochs are scored on dev, and can be kept. None is all."""
    memory_advice = "Use a smaller --encoder, a higher --frozen-share, or --device cpu."

    def __init__(self, task: Task, device: str | None = None, folder: Path | None = None) -> None:
        """A subclass makes its layers after calling this. They move to the device before use."""
        super().__init__(task)
        torch.manual_seed(self.recipe.seed)
        self.device = choose_device(device)
        self.hardware = describe(self.device)
        self.cases_per_pass = self.recipe.batch_size
        self.step, self.steps = 0, 1
        """Where the training stands."""
        self._untrained: Arrays | None = None

    @abstractmethod
    def loss(self, items: list[Item]) -> Tensor:
        """A mean over `units`, so that a batch can be split without changing its gradient."""

    @abstractmethod
    def forward(self, items: list[Item]) -> list[dict[str, Tensor]]: ...

    def units(self, items: list[Item]) -> int:
        return sum(map(self._stands_for, items))

    def mean(self, losses: Tensor, items: list[Item]) -> Tensor:
        """Of (items,) losses, each counted for all whom the defendant stands for."""
        return losses @ losses.new_tensor(list(map(self._stands_for, items))) / self.units(items)

    def _stands_for(self, item: Item) -> int:
        return count_alike(item) if self.reads_one_per_charge else 1

    def begin(self, items: list[Item]) -> None:
        """Take what the loss needs from the whole training set."""

    def sample(self, defendants: list[Item], rng: Random) -> list[Item]:
        """Those of a case's defendants that one epoch learns from."""
        return one_per_charge(defendants, rng) if self.reads_one_per_charge else defendants

    def peak_rate(self, parameter: str) -> float:
        return self.recipe.learning_rate

    def fit(self, items: list[Item], dev_score: Callable[[], float], checkpoint: Path) -> None:
        from harness.models.training.loop import train_network

        self._untrained = self._untrained or self.weights()
        self.load_weights(self._untrained)
        self.begin(items)
        train_network(self, by_case(items), dev_score, checkpoint)

    def learned(self) -> dict[str, nn.Parameter]:
        return {name: value for name, value in self.named_parameters() if value.requires_grad}

    def stored(self) -> dict[str, Tensor]:
        """What training sets: the learned parameters, and statistics of the training data."""
        kept = self.state_dict(keep_vars=True)
        buffers = {
            name: value
            for name, value in self.named_buffers()
            if name in kept and not name.startswith("encoder.model.")  # which is saved whole
        }
        return {**self.learned(), **buffers}

    def weights(self) -> Arrays:
        return {name: value.detach().cpu().numpy().copy() for name, value in self.stored().items()}

    def load_weights(self, weights: Arrays) -> None:
        self.to(self.device)
        for name, value in self.stored().items():
            value.data.copy_(torch.from_numpy(weights[name]))

    def tensor(self, values: object) -> Tensor:
        return torch.as_tensor(values, device=self.device)

    def gold(self, items: list[Item]) -> Tensor:
        """(items, charges), with 1 for each charge that the defendant faces."""
        return self.tensor(self.targets([item.charges for item in items]))

    def outputs(self, items: list[Item]) -> list[Arrays]:
        self.eval()
        cases = by_case(items)
        waiting = sorted(range(len(cases)), key=lambda row: len(cases[row][0].case.facts))
        found: dict[int, list[Arrays]] = {}
        with torch.no_grad(), progress("predicting", len(cases)) as advance:
            while waiting:
                rows = waiting[-self.cases_per_pass :]
                try:
                    outputs = iter(self([item for row in rows for item in cases[row]]))
                except torch.OutOfMemoryError:
                    self.shrink_pass()
                    continue
                for row in rows:
                    found[row] = [_as_arrays(next(outputs)) for _ in cases[row]]
                del waiting[-len(rows) :]
                advance(len(rows))
        return [output for row in range(len(cases)) for output in found[row]]

    def shrink_pass(self) -> None:
        if self.cases_per_pass == 1:
            raise HarnessError(
                f"One case does not fit in the GPU's memory. {self.memory_advice}"
            ) from None
        self.cases_per_pass //= 2
        note(f"Out of GPU memory: going on with {self.cases_per_pass} case(s) per pass.")


class Contrastive(Network):
    """A network with a second loss that compares the defendants of a whole batch."""

    @abstractmethod
    def terms(self, items: list[Item]) -> tuple[Tensor, Tensor]:
        """The mean of the items' own losses, and a row for each item to compare."""

    @abstractmethod
    def contrast(self, rows: Tensor, items: list[Item]) -> Tensor: ...

    def loss(self, items: list[Item]) -> Tensor:
        own, rows = self.terms(items)
        return own + self.contrast(rows, items)


class Classifier(Network):
    """A network that needs to give only a logit for each charge."""

    def logits(self, items: list[Item]) -> Tensor:
        """(items, charges)"""
        raise NotImplementedError("a Classifier needs a method logits(self, items)")

    def loss(self, items: list[Item]) -> Tensor:
        return self.charge_loss(self.logits(items), self.gold(items))

    def forward(self, items: list[Item]) -> list[dict[str, Tensor]]:
        return [{"charges": row} for row in self.probabilities(self.logits(items))]

    def charge_loss(self, logits: Tensor, gold: Tensor) -> Tensor:
        if self.task.multi_label:
            return F.binary_cross_entropy_with_logits(logits, gold)
        return F.cross_entropy(logits, gold)

    def probabilities(self, logits: Tensor) -> Tensor:
        return logits.sigmoid() if self.task.multi_label else logits.softmax(-1)

    def charge_logits(self, output: Arrays, choice: Choice) -> np.ndarray:
        if self.task.multi_label:
            return super().charge_logits(output, choice)
        return np.log(output["charges"].astype(float).clip(*PROBABILITIES))


def surprise(logits: Tensor, shares: Tensor) -> Tensor:
    """The cross-entropy of each row."""
    return -(shares * logits.log_softmax(-1)).sum(-1)


def _as_arrays(output: dict[str, Tensor]) -> Arrays:
    return {key: value.float().cpu().numpy() for key, value in output.items()}
