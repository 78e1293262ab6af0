"""Predicting with a finished model."""

import json
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from harness.cases import Case, Charge, Example, Prediction
from harness.errors import InputError
from harness.files import file_digest
from harness.models.architectures import find_architecture
from harness.models.base import Arrays, Model, Task, items_of, predictions_of
from harness.models.folder import SEEN_FILE, ModelFolder, fingerprint, member_path


class TrainedModel:
    def __init__(self, folder: ModelFolder, device: str | None = None) -> None:
        self.info = folder.info()
        if not folder.is_trained:
            raise InputError(
                f"{folder.path} has a card but no weights. Train it with:\n  {self.info.command}"
            )
        self._weights = folder.weights
        self._members = [member_path(folder.weights, n) for n in range(self.info.members)]
        self._device = device
        stored = json.loads((folder.weights / "charges.json").read_text(encoding="utf-8"))
        self.charges = tuple(Charge(**c | {"aliases": tuple(c["aliases"])}) for c in stored)

    @cached_property
    def model(self) -> Model:
        info = self.info
        task = Task(info.architecture, info.recipe, self.charges, info.multi_label, info.revisions)
        return find_architecture(info.architecture).load()(task, self._device, self._weights)

    @cached_property
    def weights_hash(self) -> str:
        return file_digest(self._members)

    def count_seen(self, cases: Iterable[Case]) -> int:
        seen = set(json.loads((self._weights / SEEN_FILE).read_text(encoding="utf-8")))
        return sum(fingerprint(case) in seen for case in cases)

    def outputs(self, examples: Sequence[Example]) -> list[Arrays]:
        """Each defendant's scores, averaged over the folds' models."""
        items = items_of(examples)
        members = []
        for path in self._members:
            try:
                self.model.load_weights(load_file(path))
            except SafetensorError as error:
                raise InputError(f"{path} is damaged: {error}. Train it again.") from None
            members.append(self.model.outputs(items))
        return [
            {key: np.mean([output[key] for output in same], axis=0) for key in same[0]}
            for same in zip(*members, strict=True)
        ]

    def predictions(
        self, cases: Sequence[Case], outputs: Sequence[Arrays], variant: str = ""
    ) -> list[Prediction]:
        choice = self.info.choice | {"variant": variant}
        pairs = zip(items_of([Example(case) for case in cases]), outputs, strict=True)
        return predictions_of(cases, [self.model.explain(*pair, choice) for pair in pairs])

    def predict(self, cases: Sequence[Case]) -> list[Prediction]:
        return self.predictions(cases, self.outputs([Example(case) for case in cases]))
