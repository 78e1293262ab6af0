"""What scoring a trained model takes beyond its answers: the leak guard and the extraction F1."""

from dataclasses import replace
from typing import Any

from harness.cases import Prediction
from harness.errors import InputError
from harness.models.extraction import extraction_scores
from harness.models.training.folder import model_folders
from harness.predictors.protocol import Predictor
from harness.predictors.trained import ORACLE, PREFIX, TrainedPredictor, Weights, spellings
from harness.progress import note
from harness.runs.benchmark import Benchmark
from harness.runs.lineup import Lineup
from harness.runs.plan import Entry
from harness.runs.settings import RunSettings

EVERY_MODEL = f"{PREFIX}*"
MOST_SEEN = 0.05


class Vetting:
    def __init__(self, benchmark: Benchmark, settings: RunSettings) -> None:
        self.benchmark = benchmark
        self._split = settings.split
        self._seen: dict[str, int] = {}

    def vet(self, weights: Weights) -> None:
        """Refuse a model that knows the scored cases. Benchmarks repeat a few; many is a leak."""
        if weights.spec in self._seen:
            return
        trained, examples = weights.trained, self.benchmark.examples
        cases = [example.case for example in examples if example.charges]
        seen = trained.count_seen(cases)
        leaks = {"trained": seen} if self._split != "train" else {}
        if self._split not in ("train", "dev"):
            leaks["selected"] = trained.count_selected_on(cases)
        for how, count in leaks.items():
            if count > max(1, MOST_SEEN * len(examples)):
                raise InputError(
                    f"It was {how} on {count} of these {len(examples)} cases, so its score would "
                    f"mislead. Score it on a held-out split of {trained.info.dataset}, or train "
                    "it on this dataset's own training split."
                )
        self._seen[weights.spec] = seen

    def details(
        self, predictor: Predictor, benchmark: Benchmark, predictions: list[Prediction]
    ) -> dict[str, Any]:
        if not isinstance(predictor, TrainedPredictor):
            return {}
        details: dict[str, Any] = {"seen_in_training": self._seen[predictor.weights.spec]}
        if ORACLE in predictor.weights.trained.recipe.run_variants and not predictor.variant:
            details["extraction"] = extraction_scores(benchmark.examples, predictions)
            for subset, f1 in details["extraction"].items():
                levels = f"{f1['sentence']} by clause, {f1['token']} by character"
                note(f"Element extraction F1, {subset}: {levels}")
        return details


def fitting_entries(every: Entry, lineup: Lineup) -> list[Entry]:
    """The models in the folder that have the dataset's charges, and have not seen its cases."""
    settings, dataset, entries = every.settings, lineup.dataset, []
    for folder in model_folders(settings.models):
        spec = PREFIX + folder.path.name
        try:
            own = folder.info().charges
            if (
                len(own)
                == len(dataset.charges)
                == len(set(spellings(own, dataset.charges).values()))
            ):
                entry = replace(every, spec=spec)
                lineup.weights(entry)  # opens and vets it
                entries.append(entry)
        except InputError as error:
            note(f"Skipping {spec}: {error}")
    if not entries:
        raise InputError(
            f"{settings.models} holds no trained model for {dataset.name}. A quick one: "
            f"harness train tfidf-svm --dataset {settings.dataset}"
        )
    return entries
