"""`data suspects`: which runs get a vote, and the sheet of the labels that they doubt."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.cases import Dataset
from harness.datasets.sheets import defendant_rows
from harness.errors import InputError
from harness.progress import note
from harness.reporting.seeds import find_group, seedless
from harness.runs.answer_sheet import evidence_of
from harness.runs.folder import Run
from harness.runs.results import read_runs
from harness.scoring.suspects import Answers, Suspect, find_suspects

DOUBT = 0.5

Models = dict[str, list[Answers]]


@dataclass(frozen=True)
class Suspects:
    rows: list[dict[str, Any]]
    models: dict[str, list[str]]
    """Who voted on each split."""


def suspects_of(
    dataset: Dataset, results: Path, named: Sequence[str] = (), above: float = DOUBT
) -> Suspects:
    """By the runs that are `named`, or else by all that can give an opinion of their own."""
    if not 0 <= above < 1:
        raise InputError("--above is a doubt from 0 to below 1, such as 0.5.")
    runs = [run for name in named for run in find_group(results, name).runs] or [
        run for run in read_runs(results) if run.info.dataset == dataset.name and _is_voter(run)
    ]
    by_split: dict[str, Models] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        try:
            run.relabelled(dataset)
        except InputError as error:
            if named:
                raise
            note(f"Leaving out a run. {error}")
            continue
        answers = {prediction.id: prediction for prediction in run.predictions()}
        by_split[run.info.split][seedless(run.info.model)].append(answers)
    voted = {split: models for split, models in by_split.items() if len(models) > 1}
    if not voted:
        raise InputError(
            f"This needs runs of two or more models on one split of {dataset.name}, and {results} "
            "has none such. `harness run` makes them."
        )
    found = [
        (one, _findings(one, split, models))
        for split, models in voted.items()
        for one in find_suspects(dataset.splits[split], models)
        if one.doubt > above
    ]
    found.sort(key=lambda pair: -pair[0].doubt)
    rows = defendant_rows([(one.example, one.defendant, added) for one, added in found])
    return Suspects(rows, {split: list(models) for split, models in voted.items()})


def _is_voter(run: Run) -> bool:
    """An ensemble only repeats its members, and a model only repeats the labels that it learnt."""
    has_seen_labels = run.info.split == "train" and run.parts[0].is_trained
    is_altered = {"oracle", "shuffle"} & set(run.info.variant.split("+"))
    return len(run.parts) == 1 and not (has_seen_labels or is_altered)


def _findings(suspect: Suspect, split: str, models: Models) -> dict[str, Any]:
    case, name = suspect.example.case, suspect.defendant
    given = (run[case.id] for model in suspect.agreeing for run in models[model] if case.id in run)
    backing = (one for one in given if set(one.charges[name]) == set(suspect.suggested))
    return {
        "suggested": list(suspect.suggested),
        "doubt": suspect.doubt,
        "agreeing": list(suspect.agreeing),
        "models_asked": suspect.asked,
        "evidence": next(filter(None, (evidence_of(case, one, name) for one in backing)), []),
        "split": split,
    }
