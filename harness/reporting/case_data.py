"""The scripts from which the report shows a run's cases."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count, islice
from pathlib import Path
from typing import Any

from harness.cases import Dataset, Example, Prediction, Span
from harness.errors import InputError
from harness.runs.folder import Run
from harness.runs.transcript import CaseRecord
from harness.scoring.verdicts import judge

TRANSCRIPT_PART = 100  # cases in one file


@dataclass
class Written:
    cases: set[tuple[str, str]] = field(default_factory=set)
    """The split and id of each case that the files refer to."""
    gap: str = ""
    """Why some of the transcript is left out."""


@dataclass(frozen=True)
class _Recorded:
    """What the list of cases needs of a line of the transcript."""

    part: int | None = None
    events: tuple[str, ...] = ()
    was_read: bool = False


def write_answers(folder: Path, file: str, run: Run, dataset: Dataset) -> Written:
    """Write a run's verdicts and transcript."""
    examples, predictions = run.examples(dataset), run.predictions()
    written = Written({(run.info.split, example.case.id) for example in examples})
    lines, recorded = run.transcript(), {}
    try:
        for part in count():
            if not (batch := list(islice(lines, TRANSCRIPT_PART))):
                break
            write_data(folder, f"{file}-transcript-{part}", [vars(line) for line in batch])
            for line in batch:
                recorded[line.id] = _Recorded(part, tuple(line.events), _was_read(line, run))
                written.cases |= {("train", shown) for shown in line.demonstrations}
    except InputError as error:
        written.gap = f"{run.name} shows its cases without the whole transcript: {error}"
    by_id = {prediction.id: prediction for prediction in predictions}
    answers = [
        _answer(example, by_id[example.case.id], recorded.get(example.case.id, _Recorded()))
        for example in examples
    ]
    write_data(folder, file, answers)
    return written


def _was_read(line: CaseRecord, run: Run) -> bool:
    """Whether a text was read, by an aligner that records its way. Format 1 does not."""
    is_recorded = any("aligner" in part.settings for part in run.parts)
    has_text = line.messages or not any(part.is_trained for part in run.parts)
    return bool(is_recorded and has_text and run.info.decode != "rank")


def case_data(split: str, example: Example) -> dict[str, Any]:
    return {
        "split": split,
        "id": example.case.id,
        "facts": example.case.facts,
        "hard": example.is_hard,
        "defendants": [
            {
                "name": name,
                "gold": example.charges.get(name, ()),
                "elements": _spans(example.elements.get(name, ())),
            }
            for name in example.case.defendants
        ],
    }


def _answer(example: Example, prediction: Prediction, recorded: _Recorded) -> dict[str, Any]:
    was_read = recorded.was_read and prediction.outcome == "answered"
    kinds = {verdict.name: verdict.kind for verdict in judge(example, prediction).defendants}
    return {
        "id": prediction.id,
        "outcome": prediction.outcome,
        "unassigned": prediction.unassigned,
        "part": recorded.part,
        "events": recorded.events,
        "read": prediction.read or ("form" if was_read else None),
        "defendants": [
            {
                "kind": kinds.get(name),
                "predicted": prediction.charges.get(name, ()),
                "offList": prediction.off_list.get(name, ()),
                "evidence": _spans(prediction.evidence.get(name, ())),
                "rule": prediction.rules.get(name),
                "confidence": prediction.confidence.get(name),
            }
            for name in example.case.defendants
        ],
    }


def _spans(spans: Iterable[Span]) -> list[tuple[int, int, str]]:
    return [(span.start, span.end, span.label) for span in spans]


def write_data(folder: Path, name: str, value: object) -> None:
    literal = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    script = f'receive("{name}", {literal});\n'
    (folder / "data" / f"{name}.js").write_bytes(script.encode(errors="backslashreplace"))
