"""What `predict --out` writes: each defendant's row as it was given, with the answer beside it."""

from collections.abc import Sequence
from pathlib import Path

from harness.cases import Case, Example, Prediction
from harness.datasets.sheets import SheetRow, defendant_rows, write_sheet


def write_answers(
    path: Path, examples: Sequence[Example], predictions: Sequence[Prediction]
) -> None:
    found = [
        (example, name, _answer(example.case, prediction, name))
        for example, prediction in zip(examples, predictions, strict=True)
        for name in example.case.defendants
    ]
    write_sheet(path, defendant_rows(found))


def evidence_of(case: Case, prediction: Prediction, name: str) -> list[str]:
    spans = prediction.evidence.get(name, ())
    return [
        f"{span.label}: {' '.join(case.facts[span.start : span.end].split())}" for span in spans
    ]


def _answer(case: Case, prediction: Prediction, name: str) -> SheetRow:
    return {
        "predicted": list(prediction.charges[name]),
        "confidence": prediction.confidence.get(name),
        "evidence": evidence_of(case, prediction, name),
        "off_list": list(prediction.off_list.get(name, ())),
        "unassigned": list(prediction.unassigned),
        "outcome": prediction.outcome,
    }
