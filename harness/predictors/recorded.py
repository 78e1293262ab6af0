"""Answers that no LLM of ours gives: those in a file, and those of a Python function."""

import inspect
from abc import abstractmethod
from collections.abc import Container, Iterable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from harness.backends.loop import run_apart
from harness.cases import Case, Dataset, Prediction
from harness.datasets.predictions import RawReply, read_answers
from harness.errors import InputError
from harness.files import checksum, digest
from harness.plugins import Function, blaming, users_plugin
from harness.predictors.protocol import Label, Predictor
from harness.progress import progress
from harness.strategies.driver.answer import Answer, resolve_charges, typed_prediction
from harness.strategies.driver.estimates import Estimate
from harness.strategies.driver.pool import sessions, work_through
from harness.strategies.driver.reading import STEP, Reader

FILE_PREFIX = "file/"


class _Aligned(Predictor):
    gives_confidence = True
    """Only its answers can tell."""

    def __init__(self, name: str, reader: Reader, seed: int | None) -> None:
        self._name = name
        self._reader = reader
        self._seed = seed

    @abstractmethod
    def raw_answers(self, cases: Sequence[Case]) -> Sequence[Prediction | RawReply]: ...

    @property
    def label(self) -> Label:
        return Label(self._name, seed=self._seed)

    def predict(self, cases: Sequence[Case]) -> Iterable[Answer]:
        return run_apart(self._read(cases, self.raw_answers(cases), live=True))

    def estimate(self, cases: Sequence[Case]) -> list[Estimate]:
        if not (asker := self._reader.asker):
            return []
        answers = run_apart(self._read(cases, self.raw_answers(cases), live=False))
        estimate = Estimate(asker.spec, STEP)
        estimate.count(answers, "charge", asker, self._reader)
        return [estimate]

    async def _read(
        self, cases: Sequence[Case], given: Sequence[Prediction | RawReply], live: bool
    ) -> list[Answer]:
        answers: dict[int, Answer] = {}

        async def read(position: int) -> None:
            case, raw = cases[position], given[position]
            if isinstance(raw, Prediction):
                answers[position] = Answer(resolve_charges(self._reader.aligner.resolve, raw))
            elif raw.outcome == "answered":
                answers[position] = await self._reader.read(case, raw.text)
            else:
                answers[position] = Answer(Prediction.empty(case, raw.outcome), raw.text)

        async with sessions([self._reader.asker], live) as width:
            await work_through(range(len(cases)), read, width, "reading")
        return [answers[position] for position in range(len(cases))]


class FilePredictor(_Aligned):
    def __init__(
        self,
        spec: str,
        name: str | None,
        reader: Reader,
        seed: int | None,
        dataset: Dataset,
        unscored: Container[str],
    ) -> None:
        """Answers to the `unscored` ids are passed over."""
        super().__init__(name or spec, reader, seed)
        self._path = Path(spec.removeprefix(FILE_PREFIX)).expanduser()
        self._dataset = dataset
        self._unscored = unscored
        if not self._path.is_file():
            raise InputError(
                f"{self._path}: there is no such file. For a path from the root, write file//PATH."
            )

    def raw_answers(self, cases: Sequence[Case]) -> Sequence[Prediction | RawReply]:
        return read_answers(self._path, cases, self._unscored, self._dataset.charges)

    @property
    def identity(self) -> Mapping[str, Any]:
        return {"file_hash": checksum(self._path), **self._reader.identity}

    @property
    def details(self) -> Mapping[str, Any]:
        return {"file": self._path.name}


class FunctionPredictor(_Aligned):
    def __init__(
        self, spec: str | Function, name: str | None, reader: Reader, seed: int | None
    ) -> None:
        self._plugin = users_plugin(spec)
        self._is_from_file = isinstance(spec, str)
        super().__init__(name or self._plugin.name, reader, seed)
        if inspect.iscoroutinefunction(self._plugin.function):
            raise InputError(f"{self._name} is a coroutine. Give it as a --strategy of an LLM.")

    def raw_answers(self, cases: Sequence[Case]) -> Sequence[Prediction | RawReply]:
        answers: list[Prediction | RawReply] = []
        with progress(self._name, len(cases)) as advance:
            for case in cases:
                # A caller in Python gets the exception itself.
                with (
                    blaming(self._plugin.path, f"case {case.id}")
                    if self._is_from_file
                    else nullcontext()
                ):
                    returned = self._plugin.function(case)
                if isinstance(returned, str):
                    answers.append(RawReply(case.id, returned))
                else:
                    answers.append(typed_prediction(case, returned, self._name))
                advance()
        return answers

    @property
    def identity(self) -> Mapping[str, Any]:
        return {"function_hash": digest(self._plugin.source), **self._reader.identity}
