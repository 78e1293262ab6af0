"""Reading one run's folder."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from harness.cases import Dataset, Example, Prediction
from harness.datasets import data_hash, examples_of
from harness.datasets.named import NAMED
from harness.datasets.predictions import parse_prediction
from harness.datasets.splits import cases_hash
from harness.errors import InputError
from harness.runs.info import FORMAT_VERSION, Part, RunInfo, parts_of
from harness.runs.transcript import CaseRecord
from harness.scoring import METRICS, Metrics

SUBSETS = ("all", "easy", "hard")
_INFO, _METRICS, _RECORD = TypeAdapter(RunInfo), TypeAdapter(Metrics), TypeAdapter(CaseRecord)


@dataclass(frozen=True)
class Run:
    """A finished run on disk."""

    path: Path
    info: RunInfo
    data_hash: str
    metrics: Metrics | None = field(repr=False)
    """None where the cases have no labels."""
    cases_hash: str = ""
    """Of the cases without their labels. Older runs have none."""

    @property
    def name(self) -> str:
        return self.path.name

    @cached_property
    def parts(self) -> list[Part]:
        return parts_of(self.info)

    def predictions(self) -> list[Prediction]:
        with _reading(self.path / "predictions.jsonl") as path:
            if path.exists() or self.info.dataset in NAMED:
                with path.open("rb") as lines:
                    found = [parse_prediction(json.loads(line)) for line in lines]
                scored = self.metrics.subsets["all"].cases if self.metrics else 1
                if len({prediction.id for prediction in found}) < scored:
                    raise ValueError("some cases have no line")
                return found
        raise InputError(
            f"{path} is not here. It names people, so git leaves it out of a clone. Copy it from "
            "where the run was made, or run it again."
        )

    def examples(self, dataset: Dataset) -> list[Example]:
        """The run's own cases, if the dataset still holds them as they were."""
        examples = self.relabelled(dataset)
        if data_hash(examples) != self.data_hash:
            raise self._other_cases(dataset, "bring it up to date with `harness rescore`")
        return examples

    def relabelled(self, dataset: Dataset) -> list[Example]:
        """The same, with whatever labels they have today."""
        by_id = {example.case.id: example for example in examples_of(dataset, self.info.split)}
        predictions = self.predictions()
        examples = [
            by_id[one.id]
            for one in predictions
            if one.id in by_id and set(by_id[one.id].case.defendants) == one.charges.keys()
        ]
        if len(examples) < len(predictions) or self.cases_hash not in ("", cases_hash(examples)):
            raise self._other_cases(dataset, "run it again with `harness rerun`")
        return examples

    def _other_cases(self, dataset: Dataset, remedy: str) -> InputError:
        return InputError(
            f'The {self.info.split} cases of "{dataset.name}" are not those that {self.name} '
            f"was run on. Restore the data, or {remedy}."
        )

    def transcript(self) -> Iterator[CaseRecord]:
        """Each case's prompt and reply, or nothing where they were not kept."""
        with _reading(self.path / "transcript.jsonl") as path:
            if path.exists():
                with path.open("rb") as lines:
                    yield from (_RECORD.validate_python(json.loads(line)) for line in lines)


def read_run(folder: Path) -> Run:
    with _reading(folder / "run.json") as path:
        record = json.loads(path.read_bytes())
        is_newer = record["format"] > FORMAT_VERSION
    if is_newer:
        raise InputError(
            f"{path}: this run has format {record['format']}, and this charge-harness reads "
            f"format {FORMAT_VERSION}. Upgrade charge-harness, or move the run elsewhere."
        )
    with _reading(path):
        if record["format"] == 1 and record.get("template"):
            record["strategy"] = "direct"
        info, data = _INFO.validate_python(record), record["data_hash"]
        if not isinstance(data, str):
            raise TypeError("data_hash is not text")
        parts_of(info)
    with _reading(folder / "metrics.json") as path:
        metrics = _read_metrics(path) if path.exists() or record.get("is_scored") else None
    return Run(folder, info, data, metrics, str(record.get("cases_hash", "")))


def raw_record(folder: Path) -> dict[str, Any]:
    """Whatever `run.json` holds, unchecked, or nothing if it does not open."""
    try:
        record = json.loads((folder / "run.json").read_bytes())
    except (OSError, ValueError, RecursionError):
        return {}
    return record if isinstance(record, dict) else {}


def _read_metrics(path: Path) -> Metrics:
    metrics = _METRICS.validate_python(json.loads(path.read_bytes()))
    if not {"all"} <= metrics.subsets.keys() <= set(SUBSETS):
        raise ValueError(f"its subsets are not among {', '.join(SUBSETS)}, or lack the first")
    for name, scores in metrics.subsets.items():
        if not scores.values.keys() == scores.intervals.keys() == set(METRICS):
            raise ValueError(f'the scores of "{name}" are not {", ".join(METRICS)}')
        if not all(0 <= value <= 100 for value in scores.values.values()):
            raise ValueError(f'a score of "{name}" is no percentage')
    return metrics


@contextmanager
def _reading(path: Path) -> Iterator[Path]:
    try:
        yield path
    except (OSError, ValueError, KeyError, TypeError, RecursionError, InputError) as error:
        problem = f"{type(error).__name__}: {error}"
        if isinstance(error, OSError):
            problem = error.strerror or problem
        elif isinstance(error, ValidationError):
            first = error.errors()[0]
            problem = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
        raise InputError(
            f"{path}: the file is missing or damaged ({problem}). "
            "Restore it, or delete the run's folder."
        ) from error
