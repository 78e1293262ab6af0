"""What every trainable model offers. Training, storing and predicting are written once for all."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, get_type_hints

import numpy as np

from harness.cases import Case, Charge, Example, Span
from harness.models.recipe import Recipe
from harness.plugins import blaming

Arrays = dict[str, np.ndarray]
Choice = dict[str, Any]
"""The settings of the final decision, such as a threshold, that dev selects."""

THRESHOLDS = (0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8, 0.9)
# As near to 0 and to 1 as a probability in fp32 can be told from them.
PROBABILITIES = (1e-30, 1 - 1e-7)


@dataclass(frozen=True)
class Task:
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
    is_extra: bool = False
    """Whether it came with `--extra`."""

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
    """The first line of a subclass's docstring describes it on its card."""

    recipe: Recipe
    """A subclass annotates this again to name its own settings."""
    is_adapted: ClassVar[bool] = False
    """Whether it is a published method, changed to fit this task. Its rows then say so."""

    def __init__(self, task: Task, device: str | None = None, folder: Path | None = None) -> None:
        """`folder` holds what `save_assets` wrote, for a model that is already trained."""
        super().__init__()
        self.task = task
        self.recipe = task.recipe
        self.charge_names = [charge.name for charge in task.charges]
        self.hardware = "cpu"

    @classmethod
    def form(cls, recipe: Any) -> type["Model"]:
        """The class that a recipe asks for, where an architecture has several."""
        return cls

    def departures(self) -> list[str]:
        """Where this model, as it was trained, differs from its paper."""
        return []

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

    def weight_of(self, item: Item) -> float:
        return (self.recipe.extra_weight or 1.0) if item.is_extra else 1.0

    def targets(self, labels: Sequence[Sequence[str]]) -> np.ndarray:
        rows = [[name in charges for name in self.charge_names] for charges in labels]
        return np.array(rows, np.float32).reshape(len(labels), len(self.charge_names))


@dataclass(frozen=True)
class Architecture:
    name: str
    model_type: type[Model]
    source: str | None = None
    """The text of a user's file. None where the architecture is ours."""
    path: str = ""

    @property
    def summary(self) -> str:
        return inspect.cleandoc(self.model_type.__doc__ or "").partition("\n")[0]

    @property
    def recipe_type(self) -> type[Recipe]:
        return get_type_hints(self.model_type)["recipe"]

    def build(self, task: Task, device: str | None = None, folder: Path | None = None) -> Model:
        return self.model_type.form(task.recipe)(task, device, folder)

    def blaming(self) -> AbstractContextManager[None]:
        """An exception in a user's code becomes one message, with its line."""
        return blaming(self.path) if self.source else nullcontext()


def holding(statements: dict[str, object]) -> list[str]:
    """Those whose condition is true."""
    return [text for text, condition in statements.items() if condition]


def log_odds(probabilities: np.ndarray | float) -> np.ndarray:
    clipped = np.clip(np.asarray(probabilities, float), *PROBABILITIES)
    return np.log(clipped / (1 - clipped))
