"""Charges for new cases, with nothing scored or recorded."""

from collections.abc import Sequence
from dataclasses import dataclass

from harness.cases import Case, Charge, Dataset, Prediction
from harness.errors import InputError
from harness.runs.benchmark import load_with_notes
from harness.runs.prompted import PromptedModel
from harness.runs.prompts import Prompts
from harness.runs.settings import Plan
from harness.runs.trained import PREFIX, load_trained


@dataclass(frozen=True)
class Predicted:
    predictions: list[Prediction]
    charges: tuple[Charge, ...]


def predict_cases(plan: Plan, cases: Sequence[Case], own: Dataset | None = None) -> Predicted:
    """An LLM chooses among the charges of `--dataset`, or else of the cases' `own` dataset."""
    if len(plan.models) > 1 or len(plan.settings.method) > 1 or len(plan.settings.template) > 1:
        raise InputError("Predicting takes one model, one method and one template.")
    ((spec, settings),) = plan.models
    if spec.startswith(PREFIX):
        trained = load_trained(spec, settings)
        return Predicted(trained.predict(cases), trained.charges)
    dataset = (
        load_with_notes(settings.dataset, settings.language)
        if "dataset" in settings.model_fields_set
        else own
    )
    if not dataset or not dataset.charges:
        raise InputError(
            f"{spec} needs candidate charges. Add --dataset with mud, aci, lawbench, demo or a "
            "folder of your own."
        )
    prompts = Prompts(plan, dataset, cases)
    prompts.check()
    return Predicted(PromptedModel(spec, settings, prompts).predict(), dataset.charges)
