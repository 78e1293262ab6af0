"""What every predictor offers. None of them is ever given a scored label."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from harness.backends.money import Price
from harness.cases import Case
from harness.strategies.driver.answer import Answer
from harness.strategies.driver.estimates import Estimate


@dataclass(frozen=True)
class Label:
    """What the leaderboard calls a predictor."""

    model: str
    method: str = ""
    strategy: str = ""
    template: str = ""
    decode: str = ""
    variants: tuple[str, ...] = ()
    seed: int | None = None
    served: str = ""
    """The name under which its server answered."""


class Predictor(ABC):
    """Its label, identity and details are final once it has predicted."""

    gives_confidence = False

    @property
    @abstractmethod
    def label(self) -> Label: ...

    @property
    @abstractmethod
    def identity(self) -> Mapping[str, Any]:
        """All else that decides its answers."""

    @property
    def details(self) -> Mapping[str, Any]:
        """What a run should record although it decides nothing, such as the device."""
        return {}

    @property
    def prices(self) -> Mapping[str, Price]:
        """Of those LLMs behind its answers that have one."""
        return {}

    @abstractmethod
    def predict(self, cases: Sequence[Case]) -> Iterable[Answer]:
        """An answer for each case, in order."""

    def estimate(self, cases: Sequence[Case]) -> list[Estimate]:
        """What predicting would send."""
        return []

    @classmethod
    def predict_each(
        cls, predictors: Sequence[Self], cases: Sequence[Case]
    ) -> Iterator[tuple[Self, Iterable[Answer]]]:
        """The answers of one model's predictors, which may be able to share their work."""
        return ((predictor, predictor.predict(cases)) for predictor in predictors)
