"""The cases of one evaluation: shown to predictors without labels, then scored with them."""

from collections.abc import Mapping, Sequence

from harness.cases import Case, Dataset, Language, Prediction, Span
from harness.datasets import examples_of, load_dataset
from harness.datasets.splits import sample
from harness.errors import InputError
from harness.progress import note
from harness.runs.settings import RunSettings
from harness.runs.shuffle import Shuffle


class Benchmark:
    def __init__(self, settings: RunSettings, dataset: Dataset, seed: int = 0) -> None:
        self.dataset = dataset
        self.seed = seed
        whole = examples_of(dataset, settings.split)
        self.split_ids = {example.case.id for example in whole}
        self.limit = settings.limit if (settings.limit or len(whole)) < len(whole) else None
        self.examples = sample(whole, self.limit)
        self._shuffles = [Shuffle(e, seed) for e in self.examples if settings.perturb]
        self.shown = [shuffle.example for shuffle in self._shuffles] or self.examples
        """The examples as any perturbation leaves them."""
        self.cases = [example.case for example in self.shown]

    @property
    def originals(self) -> dict[Case, Case]:
        """The case that each perturbed one was made from."""
        pairs = zip(self._shuffles, self.examples, strict=False)
        return {shuffle.example.case: example.case for shuffle, example in pairs}

    def elements(self) -> dict[Case, Mapping[str, tuple[Span, ...]]]:
        """The oracle setting: each case's annotated elements."""
        if not any(example.elements for example in self.shown):
            raise InputError(f"The oracle needs crime elements, which {self.dataset.name} lacks.")
        return {example.case: example.elements for example in self.shown}

    def restore(self, predictions: Sequence[Prediction]) -> list[Prediction]:
        if not self._shuffles:
            return list(predictions)
        return [s.restore(p) for s, p in zip(self._shuffles, predictions, strict=True)]


def load_with_notes(source: str, language: Language | None = None) -> Dataset:
    dataset = load_dataset(source, language)
    for text in dataset.notes:
        note(text)
    return dataset
