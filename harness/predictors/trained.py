"""A trained model, in its standard form or as one of its variants."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from harness.alignment import Aligner
from harness.cases import Case, Charge, Example, Span
from harness.errors import InputError, did_you_mean
from harness.models.base import Arrays
from harness.models.trained import TrainedModel
from harness.models.training.folder import ModelFolder
from harness.predictors.protocol import Label, Predictor
from harness.progress import note
from harness.strategies.driver.answer import Answer, resolve_charges

PREFIX = "trained/"
STANDARD = "standard"
ORACLE = "oracle"

Elements = Mapping[Case, Mapping[str, tuple[Span, ...]]]


def spellings(names: Sequence[str], charges: Sequence[Charge]) -> dict[str, str]:
    """The listed name for each of a model's charges that has one."""
    aligner = Aligner(charges)
    return {name: listed for name in names if (listed := aligner.resolve(name))}


class Weights:
    """A model's folder, loaded once for all its variants."""

    def __init__(
        self, spec: str, models: Path, device: str | None, charges: Sequence[Charge]
    ) -> None:
        """It spells its answers as `charges` do or, with none, in its own way."""
        self.spec = spec
        self.folder = ModelFolder.named(models, spec.removeprefix(PREFIX))
        self.trained = TrainedModel(self.folder, device)
        self.charges = tuple(charges) or self.trained.charges
        self.spellings = spellings(self.trained.info.charges, self.charges)
        self._passes: dict[tuple[bool, tuple[Case, ...]], tuple[list[Arrays], float]] = {}

    @property
    def has_run(self) -> bool:
        return bool(self._passes)

    def check_charges(self) -> None:
        unknown = [c.name for c in self.charges if c.name not in self.spellings.values()]
        if not self.spellings:
            raise InputError(
                f"{self.spec} was trained on {self.trained.info.dataset}, and knows none of these "
                "charges. Choose the dataset with --dataset."
            )
        if unknown:
            note(f"{self.spec} cannot give {len(unknown)} of the charges, such as {unknown[0]}.")

    def variants(self, wanted: Sequence[str]) -> list[str]:
        offered = (STANDARD, *self.trained.recipe.run_variants)
        for variant in (variant for variant in wanted if variant not in offered):
            raise InputError(
                f'{self.spec} has no variant "{variant}".{did_you_mean(variant, offered)} '
                f"It has: {', '.join(offered)}."
            )
        return ["" if v == STANDARD else v for v in dict.fromkeys(wanted or [STANDARD])]

    def outputs(self, cases: Sequence[Case], elements: Elements) -> tuple[list[Arrays], float]:
        """The outputs and their seconds. Ablations and cascades reuse the standard pass."""
        key = (bool(elements), tuple(cases))
        if key not in self._passes:
            started = time.monotonic()
            outputs = self.trained.outputs(
                [Example(c, elements=elements.get(c, {})) for c in cases]
            )
            self._passes[key] = outputs, time.monotonic() - started
        return self._passes[key]


@dataclass(eq=False)
class TrainedPredictor(Predictor):
    weights: Weights
    variant: str = ""
    elements: Elements = field(default_factory=dict)
    """The annotated elements, which only the oracle gets."""

    def __post_init__(self) -> None:
        self.gives_confidence = self.weights.trained.is_calibrated

    def predict(self, cases: Sequence[Case]) -> Iterable[Answer]:
        trained, listed_as = self.weights.trained, self.weights.spellings
        outputs, seconds = self.weights.outputs(cases, self.elements)
        predictions = trained.predictions(cases, outputs, self.variant)
        pairs = zip(predictions, trained.scores(cases, outputs, self.variant), strict=True)
        for prediction, scores in pairs:
            listed = {
                name: {listed_as[charge]: p for charge, p in row.items() if charge in listed_as}
                for name, row in scores.items()
            }
            rules = {name: listed_as.get(rule, rule) for name, rule in prediction.rules.items()}
            respelled = replace(
                resolve_charges(listed_as.get, prediction), scores=listed, rules=rules
            )
            yield Answer(respelled, seconds=seconds / len(cases))

    @property
    def label(self) -> Label:
        trained = self.weights.trained
        recipe = trained.recipe
        adapted = "adapted" if trained.architecture.model_type.is_adapted else ""
        variants = tuple(filter(None, [adapted, *recipe.variant, self.variant]))
        return Label(self.weights.spec, "trained", variants=variants, seed=recipe.seed)

    @property
    def identity(self) -> Mapping[str, Any]:
        respelled = {own: name for own, name in self.weights.spellings.items() if own != name}
        return {**self.weights.trained.identity, "spellings": respelled or None}

    @property
    def details(self) -> Mapping[str, Any]:
        trained = self.weights.trained
        used = {"device": trained.model.hardware} if self.weights.has_run else {}
        return used | {
            "command": trained.info.command,
            "folder": self.weights.folder.path.as_posix(),
        }
