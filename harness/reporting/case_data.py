"""The data from which the report shows a run's cases."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from harness.cases import Dataset, Example, Prediction, Span
from harness.datasets import data_hash
from harness.errors import InputError
from harness.predictors.combined import case_confidence
from harness.prompting.demonstrations import training_pool
from harness.reporting.charts.confusion import Matrix, cell_name
from harness.reporting.page_files import Data
from harness.runs.folder import Run
from harness.runs.shuffle import Shuffle
from harness.runs.transcript import CaseRecord
from harness.scoring.metrics import confused_pairs
from harness.scoring.verdicts import judge

TRANSCRIPT_PART = 100  # cases in one file


@dataclass(frozen=True)
class _Recorded:
    """What the list of cases needs of a line of the transcript."""

    part: str | None = None
    events: tuple[str, ...] = ()
    was_read: bool = False
    shown_as: Mapping[str, str] | None = None


class CaseWriter:
    """Writes the answers of runs on one dataset, and then the cases that they refer to."""

    def __init__(self, dataset: Dataset, data: Data) -> None:
        self._dataset, self._data = dataset, data
        self._used: set[tuple[str, str]] = set()

    def write_answers(self, run: Run) -> dict[str, Any]:
        examples = {example.case.id: example for example in run.examples(self._dataset)}
        self._used |= {(run.info.split, case_id) for case_id in examples}
        recorded, gap = {}, ""
        try:
            for case_id, one in self._write_transcript(run, examples):
                recorded[case_id] = one
        except InputError as error:
            gap = f"{run.name} shows its cases without the whole transcript: {error}"
        matrix = Matrix(run.metrics) if run.metrics else None
        predictions = {prediction.id: prediction for prediction in run.predictions()}
        answers = [
            _answer(example, predictions[case_id], recorded.get(case_id, _Recorded()), matrix)
            for case_id, example in examples.items()
        ]
        return {
            "answers": self._data.add(answers),
            "gap": gap,
            "isShuffled": "shuffle" in run.info.settings,
            "hasConfidence": any(prediction.confidence for prediction in predictions.values()),
        }

    def write_cases(self) -> str:
        cases = [
            _case(split, example)
            for split, examples in self._dataset.splits.items()
            for example in examples
            if (split, example.case.id) in self._used
        ]
        return self._data.add({"language": self._dataset.language, "cases": cases})

    def _write_transcript(
        self, run: Run, examples: Mapping[str, Example]
    ) -> Iterator[tuple[str, _Recorded]]:
        pools = {part.settings.get("train_hash") for part in run.parts} - {None}
        has_same_pool = bool(pools) and pools == {self._pool_hash}
        lines = (line for line in run.transcript() if line.id in examples)
        while batch := list(islice(lines, TRANSCRIPT_PART)):
            part = self._data.add({"hasSamePool": has_same_pool, "lines": list(map(vars, batch))})
            for line in batch:
                if has_same_pool:
                    self._used |= {("train", shown) for shown in line.demonstrations}
                shown_as = _shown_as(line, examples[line.id], run)
                yield line.id, _Recorded(part, tuple(line.events), _was_read(line, run), shown_as)

    @cached_property
    def _pool_hash(self) -> str:
        return data_hash(training_pool(self._dataset))


def _was_read(line: CaseRecord, run: Run) -> bool:
    """Whether a text was read, by an aligner that records its way. Format 1 does not."""
    is_recorded = any("aligner" in part.settings for part in run.parts)
    has_text = line.messages or not any(part.is_trained for part in run.parts)
    return bool(is_recorded and has_text and run.info.decode != "rank")


def _shown_as(line: CaseRecord, example: Example, run: Run) -> Mapping[str, str] | None:
    """A shuffled run's swap, unless the prompt shows that its release drew another."""
    if "shuffle" not in run.info.settings:
        return None
    shuffle = Shuffle(example, run.info.settings["shuffle"])
    prompt = "".join(message.get("content", "") for message in line.messages)
    return shuffle.names if not prompt or shuffle.example.case.facts.strip() in prompt else None


def _case(split: str, example: Example) -> dict[str, Any]:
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


def _answer(
    example: Example, prediction: Prediction, recorded: _Recorded, matrix: Matrix | None
) -> dict[str, Any]:
    is_answered = prediction.outcome == "answered"
    verdicts = {verdict.name: verdict for verdict in judge(example, prediction).defendants}

    def defendant(name: str) -> dict[str, Any]:
        verdict = verdicts.get(name)
        cells = matrix.cells(confused_pairs(verdict)) if matrix and verdict else []
        return {
            "kind": verdict.kind if verdict else None,
            "predicted": prediction.charges.get(name, ()) if is_answered else (),
            "cells": list(map(cell_name, cells)),
            "offList": prediction.off_list.get(name, ()),
            "evidence": _spans(prediction.evidence.get(name, ())),
            "rule": prediction.rules.get(name),
            "confidence": prediction.confidence.get(name),
            "shownAs": recorded.shown_as[name] if recorded.shown_as else None,
        }

    return {
        "id": prediction.id,
        "outcome": prediction.outcome,
        "unassigned": prediction.unassigned,
        "confidence": case_confidence(prediction),
        "part": recorded.part,
        "events": recorded.events,
        "read": prediction.read or ("form" if recorded.was_read and is_answered else None),
        "defendants": list(map(defendant, example.case.defendants)),
    }


def _spans(spans: Iterable[Span]) -> list[tuple[int, int, str]]:
    return [(span.start, span.end, span.label) for span in spans]
