"""What every trainable model offers. Training, storing and predicting are written once for all."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from harness.cases import Case, Charge, Example, Span
from harness.models.recipe import Recipe

Arrays = dict[str, np.ndarray]
Choice = dict[str, Any]
"""The settings of the final decision, such as a threshold, that dev selects."""

THRESHOLDS = (0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8, 0.9)
# As near to 0 and to 1 as a probability in fp32 can be told from them.
PROBABILITIES = (1e-30, 1 - 1e-7)


@dataclass(frozen=True)
class Task:
    architecture: str
    recipe: Recipe
    charges: tuple[Charge, ...]
    multi_label: bool
    revisions: dict[str, str] = field(default_factory=dict)
    """The commit of each pretrained model that the recipe names."""


@dataclass(frozen=True)
class Item:
    """One defendant of one case. Outside training, its example has no charges."""

    example: Example
    defendant: str
    in_whole: Callable[[Iterable[Span]], tuple[Span, ...]] | None = None
    """Where the example is an excerpt of a case, this finds its spans in that case."""

    @property
    def case(self) -> Case:
        return self.example.case

    @property
    def charges(self) -> tuple[str, ...]:
        return self.example.charges.get(self.defendant, ())


@dataclass(frozen=True)
class Verdict:
    charges: tuple[str, ...]
    evidence: tuple[Span, ...] = ()
    rule: str = ""
    confidence: float | None = None


class Model(ABC):
    def __init__(self, task: Task, device: str | None = None, folder: Path | None = None) -> None:
        """`folder` holds what `save_assets` wrote, for a model that is already trained."""
        super().__init__()
        self.task = task
        self.recipe = task.recipe
        self.charge_names = [charge.name for charge in task.charges]
        self.hardware = "cpu"

    @abstractmethod
    def fit(self, items: list[Item], dev_score: Callable[[], float], checkpoint: Path) -> None:
        """Learn from scratch. `dev_score` rates the weights of the moment."""

    @abstractmethod
    def outputs(self, items: list[Item]) -> list[Arrays]:
        """Each item's scores, in a form that can be averaged over folds."""

    @abstractmethod
    def weights(self) -> Arrays: ...

    @abstractmethod
    def load_weights(self, weights: Arrays) -> None: ...

    def save_assets(self, folder: Path) -> None:  # noqa: B027 (most models have none)
        """Write what all folds share."""

    def choices(self) -> list[Choice]:
        """What dev chooses from. The first wins a tie."""
        return [{"threshold": value} for value in THRESHOLDS] if self.task.multi_label else [{}]

    def decide(self, output: Arrays, choice: Choice) -> tuple[str, ...]:
        return self.pick(output["charges"], choice)

    def charge_logits(self, output: Arrays, choice: Choice) -> np.ndarray:
        """One for each charge, ordered as `decide` orders them, with any threshold at 0."""
        return log_odds(output["charges"]) - log_odds(choice.get("threshold", 0.5))

    def explain(self, item: Item, output: Arrays, choice: Choice) -> Verdict:
        return Verdict(self.decide(output, choice))

    def pick(self, scores: np.ndarray, choice: Choice) -> tuple[str, ...]:
        """The best charge, and any others that pass the threshold."""
        chosen = scores > choice.get("threshold", np.inf)
        chosen[scores.argmax()] = True
        return tuple(self.charge_names[column] for column in np.flatnonzero(chosen))

    def targets(self, labels: Sequence[Sequence[str]]) -> np.ndarray:
        rows = [[name in charges for name in self.charge_names] for charges in labels]
        return np.array(rows, np.float32).reshape(len(labels), len(self.charge_names))


def log_odds(probabilities: np.ndarray | float) -> np.ndarray:
    clipped = np.clip(np.asarray(probabilities, float), *PROBABILITIES)
    return np.log(clipped / (1 - clipped))
