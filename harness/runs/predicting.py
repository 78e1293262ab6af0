"""Charges for new cases, with nothing scored or recorded."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from harness.cases import Case, Charge, Dataset, Prediction
from harness.datasets import detect_language
from harness.errors import InputError
from harness.runs.benchmark import load_with_notes
from harness.runs.lineup import Lineup
from harness.runs.plan import Plan
from harness.runs.running import check_templates

ONE_ROW = "Predicting takes one model or --ensemble, and one strategy, method, template and seed."


@dataclass(frozen=True)
class Predicted:
    predictions: list[Prediction]
    charges: tuple[Charge, ...]
    served: str
    """The name under which any server answered."""


def predict_cases(plan: Plan, cases: Sequence[Case], own: Dataset | None = None) -> Predicted:
    """The charges are those of `--dataset`, of the cases' `own` dataset or of a trained model."""
    settings = plan.settings
    if len(settings.seeds) > 1 or (len(plan.models) > 1 and not settings.ensemble):
        raise InputError(ONE_ROW)
    lineup = _lineup(plan, cases, own)
    predictor, *others = lineup.predictors(plan.models, settings.seeds[0])
    if others:
        raise InputError(ONE_ROW)
    for entry in (entry for entry in plan.answering if entry.is_llm):
        check_templates(lineup, lineup.conditions(entry.settings.decodes), cases, settings.seeds[0])
    trained = [lineup.weights(e).trained for e in plan.answering if e.kind == "trained"]
    charges = (*lineup.dataset.charges, *(charge for model in trained for charge in model.charges))
    try:
        predictions = [answer.prediction for answer in predictor.predict(cases)]
    finally:
        lineup.spending.report()
    lineup.finish()
    return Predicted(predictions, charges, predictor.label.served)


def _lineup(plan: Plan, cases: Sequence[Case], own: Dataset | None) -> Lineup:
    settings, ids = plan.settings, {case.id for case in cases}
    untrained = [entry for entry in plan.answering if entry.kind != "trained"]
    # A run that is repeated may have spelt a trained model's charges as its dataset does.
    if "dataset" in settings.model_fields_set and (untrained or plan.check):
        return Lineup(plan, load_with_notes(settings.dataset, settings.language), ids)
    if untrained and own and own.charges:
        return Lineup(plan, own, ids)
    language = detect_language(" ".join(case.facts for case in cases[:200]))
    blank = Dataset("these cases", (), {}, language)
    for entry in (entry for entry in plan.answering if entry.kind == "trained"):
        weights = Lineup(plan, blank).weights(entry)
        model = weights.trained
        dataset = replace(blank, charges=model.charges, multi_label=model.info.multi_label)
        return Lineup(plan, dataset, ids, opened=[weights])
    raise InputError(
        f"{untrained[0].name} needs candidate charges. Add --dataset with mud, aci, lawbench, demo "
        "or a folder of your own."
    )
