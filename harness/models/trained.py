"""Predicting with a finished model."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import TypeAdapter
from safetensors import safe_open
from safetensors.numpy import load_file

from harness.cases import Case, Charge, Example, Prediction
from harness.errors import InputError
from harness.files import checksum, digest
from harness.models.base import Architecture, Arrays, Model, Task
from harness.models.inputs.items import by_defendant, items_of, predictions_of
from harness.models.recipe import Recipe
from harness.models.training.folder import (
    CHARGES_FILE,
    INFO_FILE,
    ModelFolder,
    checksums_of,
    reading,
)
from harness.models.training.info import member_file
from harness.models.training.own_code import stored_architecture
from harness.models.training.seen import SeenHashes, SeenSketches


class TrainedModel:
    def __init__(self, folder: ModelFolder, device: str | None = None) -> None:
        """Check the files, but load no weights yet."""
        self.info = folder.info()
        if not folder.is_trained:
            raise InputError(
                f"{folder.path} has a card but no weights. Train it with:\n  {self.info.command}"
            )
        self._weights = folder.weights
        self._members = [member_file(number) for number in range(self.info.members)]
        self._device = device
        self._check_files()
        self.charges = self._read_charges()
        self._seen = (SeenSketches if self.info.format_version > 1 else SeenHashes)(self._weights)

    @cached_property
    def architecture(self) -> Architecture:
        return stored_architecture(self.info.architecture, self._weights)

    @cached_property
    def recipe(self) -> Recipe:
        recipe_type, stored = self.architecture.recipe_type, self.info.recipe
        with reading(self._weights / INFO_FILE):
            is_current = self.info.format_version > 1
            return recipe_type.model_validate(
                stored if is_current else recipe_type.upgraded(stored)
            )

    @cached_property
    def model(self) -> Model:
        info = self.info
        task = Task(self.recipe, self.charges, info.multi_label, info.revisions)
        with self.architecture.blaming():
            model = self.architecture.build(task, self._device, self._weights)
        with reading(self._weights / INFO_FILE):
            if info.choice.keys() != model.choices()[0].keys():
                raise ValueError(f"its choice is not one that {info.architecture} makes")
        return model

    @cached_property
    def identity(self) -> dict[str, Any]:
        """All that decides its answers. `fingerprint` sums that up, and is on the card too."""
        described = self.info.model_copy(update={"checksums": self._checksums})
        hashes = {"weights_hash": self.weights_hash, "fingerprint": described.fingerprint}
        return described.settings | hashes

    @property
    def weights_hash(self) -> str:
        return digest([self._checksums[name] for name in self._members])

    @property
    def is_calibrated(self) -> bool:
        """Whether its standard predictions carry a confidence."""
        return "" in self.info.calibrations

    def count_seen(self, cases: Iterable[Case]) -> int:
        """How many of the cases copy one that it was trained on."""
        return self._seen.count("train", list(cases))

    def count_selected_on(self, cases: Iterable[Case]) -> int:
        """How many of the cases copy one of the dev split that it was selected on."""
        return self._seen.count("dev", list(cases))

    def outputs(self, examples: Sequence[Example]) -> list[Arrays]:
        """What `predictions` and `scores` are made from, averaged over the folds' models."""
        items = items_of(examples)
        if not items:
            return []
        model, members = self.model, []
        for name in self._members:
            with reading(self._weights / name) as path:
                model.load_weights(load_file(path))
            with self.architecture.blaming():
                members.append(model.outputs(items))
        return [
            {key: np.mean([output[key] for output in same], axis=0) for key in same[0]}
            for same in zip(*members, strict=True)
        ]

    def predictions(
        self, cases: Sequence[Case], outputs: Sequence[Arrays], variant: str = ""
    ) -> list[Prediction]:
        from harness.models.training.calibration import confidence

        choice = self.info.choice | {"variant": variant}
        calibration = self.info.calibrations.get(variant)
        items = items_of([Example(case) for case in cases])
        verdicts = []
        for item, output in zip(items, outputs, strict=True):
            verdict = self.model.explain(item, output, choice)
            if calibration:
                logits = self.model.charge_logits(output, choice)
                sureness = confidence(logits, calibration, self.info.multi_label)
                verdict = replace(verdict, confidence=sureness)
            verdicts.append(verdict)
        return predictions_of(cases, items, verdicts)

    def scores(
        self, cases: Sequence[Case], outputs: Sequence[Arrays], variant: str = ""
    ) -> list[dict[str, dict[str, float]]]:
        """For each case and defendant, each charge's score. None outscores a given charge.

        Where a defendant has one charge they sum to 1. Otherwise 0.5 is the threshold.
        """
        from harness.models.training.calibration import charge_scores

        choice = self.info.choice | {"variant": variant}
        calibration = self.info.calibrations.get(variant) or self.info.calibrations.get("")
        scale = calibration.scale if calibration else 1.0
        rows = []
        for output in outputs:
            logits = scale * self.model.charge_logits(output, choice)
            values = charge_scores(logits, self.info.multi_label).tolist()
            rows.append(dict(zip(self.info.charges, values, strict=True)))
        return by_defendant(cases, items_of([Example(case) for case in cases]), rows)

    def predict(self, cases: Sequence[Case]) -> list[Prediction]:
        return self.predictions(cases, self.outputs([Example(case) for case in cases]))

    @cached_property
    def _checksums(self) -> dict[str, str]:
        return self.info.checksums or checksums_of(self._weights)

    def _check_files(self) -> None:
        for name, expected in self.info.checksums.items():
            with reading(self._weights / name) as path:
                if checksum(path) != expected:
                    raise ValueError("it is not as training left it")
        for name in self._members:  # with no checksum, its header still shows if it was cut short
            with reading(self._weights / name) as path, safe_open(path, "numpy"):
                pass

    def _read_charges(self) -> tuple[Charge, ...]:
        with reading(self._weights / CHARGES_FILE) as path:
            charges = TypeAdapter(tuple[Charge, ...]).validate_json(path.read_bytes())
            if tuple(charge.name for charge in charges) != self.info.charges:
                raise ValueError(f"its charges are not those of {INFO_FILE}")
        return charges
