"""The cases of one evaluation: shown to predictors without labels, then scored with them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness.cases import Dataset, Example, Language, Prediction
from harness.datasets import examples_of, load_dataset
from harness.datasets.splits import sample
from harness.errors import InputError
from harness.progress import note
from harness.runs.folder import Run, RunInfo, write_run
from harness.runs.settings import RunSettings
from harness.runs.shuffle import Shuffle


class Benchmark:
    def __init__(self, settings: RunSettings, dataset: Dataset | None = None) -> None:
        self._settings = settings
        self.dataset = dataset or load_with_notes(settings.dataset, settings.language)
        whole = examples_of(self.dataset, settings.split)
        self.split_ids = {example.case.id for example in whole}
        self.limit = settings.limit if (settings.limit or len(whole)) < len(whole) else None
        # Files are often sorted by charge, so the first cases would be no fair sample.
        self.examples = sample(whole, self.limit)
        self._shuffles = [Shuffle(e, settings.seed) for e in self.examples if settings.perturb]
        self._shown = [shuffle.example for shuffle in self._shuffles] or self.examples
        self.cases = [example.case for example in self._shown]

    def with_elements(self) -> list[Example]:
        """The oracle setting: the cases with their annotated elements, and no charges."""
        if not any(example.elements for example in self._shown):
            raise InputError(f"The oracle needs crime elements, which {self.dataset.name} lacks.")
        return [Example(example.case, elements=example.elements) for example in self._shown]

    def restore(self, predictions: Sequence[Prediction]) -> list[Prediction]:
        if not self._shuffles:
            return list(predictions)
        return [s.restore(p) for s, p in zip(self._shuffles, predictions, strict=True)]

    def record(
        self,
        predictions: Sequence[Prediction],
        variants: Sequence[str] = (),
        transcript: Path | None = None,
        **fields: Any,
    ) -> Run:
        """Write the run of predictions for `cases`. `fields` are those of `RunInfo`."""
        settings = self._settings
        parts = [*variants, settings.perturb, self.limit and f"limit-{self.limit}"]
        info = RunInfo(
            dataset=self.dataset.name,
            source=settings.dataset,
            split=settings.split,
            variant="+".join(part for part in parts if isinstance(part, str) and part),
            limit=self.limit,
            **fields,
        )
        if settings.perturb:
            seed = settings.seed if info.seed is None else info.seed
            info = replace(info, seed=seed, settings=info.settings | {"shuffle": settings.seed})
        restored = self.restore(predictions)
        return write_run(settings.results, info, self.examples, restored, transcript)


def load_with_notes(source: str, language: Language | None = None) -> Dataset:
    dataset = load_dataset(source, language)
    for text in dataset.notes:
        note(text)
    return dataset


def require_charges(dataset: Dataset) -> None:
    if not dataset.charges:
        raise InputError(
            f"{dataset.name} has no labels and no list of charges to choose from. Put the cases in "
            "a folder as test.csv (or .jsonl, .xlsx), beside a charges.csv with a name column."
        )
