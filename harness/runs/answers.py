"""Scoring answers that were made elsewhere: in a file, or by a Python function."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from harness.alignment import Aligner
from harness.cases import Case, Outcome, Prediction
from harness.datasets.limits import REPLY_CHARACTERS
from harness.datasets.predictions import RawReply, read_answers
from harness.errors import InputError, did_you_mean
from harness.progress import progress
from harness.runs.benchmark import Benchmark, require_charges
from harness.runs.folder import Run

Answer = str | Sequence[str] | Mapping[str, str | Sequence[str]] | Prediction
Predictor = Callable[[Case], Answer]


def read_reply(aligner: Aligner, case: Case, text: str, outcome: Outcome) -> Prediction:
    if outcome != "answered":
        return Prediction.empty(case, outcome)
    if len(text) > REPLY_CHARACTERS:
        return Prediction.empty(case, "unreadable")
    return aligner.align(case, text)


def resolve_charges(resolve: Callable[[str], str | None], typed: Prediction) -> Prediction:
    """Spell each charge as the dataset does, and move those that it lacks to `off_list`."""
    charges, off_list = {}, dict(typed.off_list)
    for name, given in typed.charges.items():
        listed = {charge: resolve(charge) for charge in given}
        charges[name] = tuple(dict.fromkeys(filter(None, listed.values())))
        if strays := tuple(charge for charge, found in listed.items() if not found):
            off_list[name] = (*off_list.get(name, ()), *strays)
    unassigned = tuple(resolve(charge) or charge for charge in typed.unassigned)
    return replace(typed, charges=charges, off_list=off_list, unassigned=unassigned)


def score_file(benchmark: Benchmark, path: Path, name: str, credit: str | None = None) -> Run:
    if not all(example.charges for example in benchmark.examples):
        raise InputError(f"{benchmark.dataset.name} has no gold charges to score against.")
    answers = read_answers(path, benchmark.cases, benchmark.split_ids, benchmark.dataset.charges)
    details = {"credit": credit} if credit else {}
    return benchmark.record(_aligned(benchmark, answers), model=name, details=details)


def score_function(benchmark: Benchmark, predictor: Predictor, name: str) -> Run:
    require_charges(benchmark.dataset)
    answers = []
    with progress(name, len(benchmark.cases)) as advance:
        for case in benchmark.cases:
            answers.append(_as_answer(case, predictor(case), name))
            advance()
    return benchmark.record(_aligned(benchmark, answers), model=name)


def _aligned(benchmark: Benchmark, answers: Sequence[Prediction | RawReply]) -> list[Prediction]:
    aligner = Aligner(benchmark.dataset.charges)
    return [
        read_reply(aligner, case, answer.text, answer.outcome)
        if isinstance(answer, RawReply)
        else resolve_charges(aligner.resolve, answer)
        for case, answer in zip(benchmark.cases, answers, strict=True)
    ]


def _as_answer(case: Case, answer: object, name: str) -> Prediction | RawReply:
    if isinstance(answer, str):
        return RawReply(case.id, answer)
    prediction = answer if isinstance(answer, Prediction) else Prediction(case.id, {})
    given = answer.charges if isinstance(answer, Prediction) else answer
    if isinstance(given, list | tuple | set) and len(case.defendants) == 1:
        given = {case.defendants[0]: given}
    if not isinstance(given, Mapping):
        raise InputError(
            f"{name} returned a {type(answer).__name__} for case {case.id}. Return a reply's "
            "text, or a dict from each defendant's name to charges."
        )
    for stranger in given.keys() - set(case.defendants):
        hint = did_you_mean(str(stranger), case.defendants)
        raise InputError(f'{name}: case {case.id} has no defendant "{stranger}".{hint}')
    values = {defendant: given.get(defendant) or () for defendant in case.defendants}
    charges = {d: (v,) if isinstance(v, str) else tuple(map(str, v)) for d, v in values.items()}
    return replace(prediction, id=case.id, charges=charges)
