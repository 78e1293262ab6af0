"""Run folders: naming them, replacing them whole, and reading them back."""

import json
import os
import platform
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic import TypeAdapter, ValidationError

from harness.cases import Dataset, Example, Prediction
from harness.datasets import data_hash, examples_of
from harness.datasets.named import NAMED
from harness.datasets.predictions import parse_prediction, prediction_record
from harness.errors import InputError, did_you_mean
from harness.files import digest, recover_folders, replacing, replacing_folder, write_text
from harness.progress import note
from harness.runs.transcript import CaseRecord
from harness.scoring import Metrics, score

FORMAT_VERSION = 2
LIBRARIES = (
    "charge-harness", "jinja2", "numpy", "openai", "rank-bm25", "rjieba", "scikit-learn", "torch",
    "transformers", "vllm",
)  # fmt: skip
IN_NAME = (
    "dataset", "split", "model", "method", "strategy", "template", "decode", "variant", "seed",
    "limit", "served", "settings",
)  # fmt: skip


@dataclass(frozen=True)
class RunInfo:
    """What was run, and how."""

    dataset: str
    source: str
    """What `load_dataset` takes to find the dataset again."""
    split: str
    model: str
    method: str = ""
    strategy: str = ""
    template: str = ""
    decode: str = ""
    variant: str = ""
    seed: int | None = None
    limit: int | None = None
    served: str = ""
    """The name under which the server answered."""
    date: str = ""
    """When it first gave these answers, in UTC."""
    settings: dict[str, Any] = field(default_factory=dict)
    """All else that sets the run apart, and so goes into its name."""
    details: dict[str, Any] = field(default_factory=dict)
    """What is recorded but leaves the name alone, such as the device."""
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    seconds: float | None = None
    shortened: int = 0
    """Cases that lost demonstrations to the context window."""
    replaced: int = 0
    """Cases in which a demonstration that the service rejected gave way to the next."""
    restated: int = 0
    guessed: int = 0
    placeholder: int = 0
    """Cases whose answer copies the prompt's placeholder."""
    escalated: float | None = None
    """For a cascade, the percentage of cases that went to the second model."""
    shortlist_recall: float | None = None
    """The percentage of defendants whose right charges were all among the candidates."""


@dataclass(frozen=True)
class Run:
    """A finished run on disk."""

    path: Path
    info: RunInfo
    data_hash: str
    metrics: Metrics | None = field(repr=False)
    """None where the cases have no labels."""

    @property
    def name(self) -> str:
        return self.path.name

    def predictions(self) -> list[Prediction]:
        with (
            _reading(self.path / "predictions.jsonl") as path,
            path.open("rb") as lines,
        ):
            return [parse_prediction(json.loads(line)) for line in lines]

    def examples(self, dataset: Dataset) -> list[Example]:
        """The run's own cases, if the dataset still holds them as they were."""
        by_id = {example.case.id: example for example in examples_of(dataset, self.info.split)}
        examples = [by_id[one.id] for one in self.predictions() if one.id in by_id]
        if data_hash(examples) != self.data_hash:
            raise InputError(
                f'The {self.info.split} cases of "{dataset.name}" are not those that {self.name} '
                "was run on. Restore the data, or run it again."
            )
        return examples

    def transcript(self) -> Iterator[CaseRecord]:
        """Each case's prompt and reply, or nothing where they were not kept."""
        with _reading(self.path / "transcript.jsonl") as path:
            if path.exists():
                with path.open("rb") as lines:
                    yield from (_RECORD.validate_python(json.loads(line)) for line in lines)


_INFO, _METRICS, _RECORD = TypeAdapter(RunInfo), TypeAdapter(Metrics), TypeAdapter(CaseRecord)


def write_run(
    results: Path,
    info: RunInfo,
    examples: Sequence[Example],
    predictions: Iterable[Prediction],
    transcript: Path | None = None,
    replies_hash: str = "",
) -> Run:
    """Score the predictions and store them. Only the very same answers are ever replaced."""
    by_id = {prediction.id: prediction for prediction in predictions}
    ordered = [by_id[example.case.id] for example in examples]
    metrics, data = score(examples, ordered), data_hash(examples)
    lines = list(map(prediction_record, ordered))
    answers = digest([sorted(map(json.dumps, lines)), replies_hash])
    (results / "runs").mkdir(parents=True, exist_ok=True)
    with locked(results):
        folder = results / "runs" / _run_name(info, data)
        if _earlier(folder).get("answers_hash", answers) != answers:
            folder = folder.with_name(_run_name(info, data, answers))
        now = datetime.now(UTC).isoformat(timespec="seconds")
        info = replace(info, date=_earlier(folder).get("date", now))
        record = {
            "format": FORMAT_VERSION,
            **asdict(info),
            "data_hash": data,
            "answers_hash": answers,
            "is_scored": bool(metrics),
            "versions": _versions(),
        }
        with replacing_folder(folder) as draft:
            keep_out_of_git(draft, info)
            _write(draft / "run.json", [record], indent=2)
            _write(draft / "predictions.jsonl", lines)
            if metrics:
                _write(draft / "metrics.json", [asdict(metrics)], indent=2)
            if transcript:
                shutil.move(transcript, draft / "transcript.jsonl")
    return Run(folder, info, data, metrics)


def keep_out_of_git(folder: Path, info: RunInfo) -> None:
    """A transcript holds case text, and predictions pair names with charges."""
    private = [] if info.dataset in NAMED else ["predictions.jsonl"]
    path = folder / ".gitignore"
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    if missing := [n for n in (".gitignore", "transcript.jsonl", *private) if n not in lines]:
        write_text(path, "".join(f"{line}\n" for line in [*lines, *missing]))


def read_runs(results: Path) -> list[Run]:
    """Every run that opens. Each one that does not is named, and stops nothing."""
    runs = []
    with locked(results):
        for folder in _run_folders(results):
            try:
                runs.append(_read_run(folder))
            except InputError as error:
                _note_once(f"Leaving out a run. {error}", folder.resolve())
    return runs


def find_run(results: Path, wanted: str | Path) -> Run:
    """The run with this name, at this path, or whose name alone contains this text."""
    if (Path(wanted) / "run.json").is_file():
        return _read_run(Path(wanted).resolve())
    with locked(results):
        names, part = [folder.name for folder in _run_folders(results)], str(wanted)
        matches = [part] if part in names else [name for name in names if part in name]
        if len(matches) == 1:
            return _read_run(results / "runs" / matches[0])
    if matches:
        listed = "".join(f"\n  {name}" for name in matches)
        raise InputError(f'"{part}" fits {len(matches)} runs. Give more of the name:{listed}')
    raise InputError(
        f'{results / "runs"}: no run is named "{part}".{did_you_mean(part, names)} '
        "`harness leaderboard` lists the runs."
    )


@contextmanager
def locked(results: Path) -> Iterator[None]:
    """Keep other processes out of a results folder, and undo what a killed one left half done."""
    writable = os.access(results, os.W_OK)
    with FileLock(results.resolve() / ".lock", is_singleton=True) if writable else nullcontext():
        if writable:
            recover_folders(results / "runs")
        yield


def _run_name(info: RunInfo, *hashes: str) -> str:
    identity = {key: value for key, value in asdict(info).items() if key in IN_NAME}
    model = re.sub(r"[^(, ]*/(?=.)", "", info.model)
    strategy = "" if info.strategy == "direct" else info.strategy
    parts = (info.dataset, info.split, model, strategy, info.method, info.variant)
    words = (re.sub(r"[^\w.]+", "-", part).encode()[:40].decode(errors="ignore") for part in parts)
    short_hash = digest([json.dumps(identity, sort_keys=True), *hashes])[:8]
    return "_".join(filter(None, [*(word.strip("-.") for word in words), short_hash]))


@cache
def _note_once(text: str, folder: Path) -> None:
    note(text)


def _earlier(folder: Path) -> dict[str, Any]:
    """The record of the run in this folder, if it has one that opens."""
    try:
        return dict(json.loads((folder / "run.json").read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


@cache
def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for library in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    return versions


def _write(path: Path, values: Iterable[object], indent: int | None = None) -> None:
    # A reply may hold half a surrogate pair; its backslash form is also its JSON form.
    with (
        replacing(path) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        file.writelines(json.dumps(v, ensure_ascii=False, indent=indent) + "\n" for v in values)


def _run_folders(results: Path) -> list[Path]:
    return sorted(results.glob("runs/[!.]*/"))


def _read_run(folder: Path) -> Run:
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
    metrics = None
    with _reading(folder / "metrics.json") as path:
        if path.exists() or record.get("is_scored"):
            metrics = _METRICS.validate_python(json.loads(path.read_bytes()))
        elif "is_scored" not in record:
            _note_once(
                f"{folder} has no row: its cases had no labels, or {path.name} is gone.", folder
            )
    return Run(folder, info, data, metrics)


@contextmanager
def _reading(path: Path) -> Iterator[Path]:
    try:
        yield path
    except (OSError, ValueError, KeyError, TypeError, RecursionError, InputError) as error:
        problem = f"{type(error).__name__}: {error}"
        if isinstance(error, ValidationError):
            first = error.errors()[0]
            problem = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
        raise InputError(
            f"{path}: the file is missing or damaged ({problem}). "
            "Restore it, or delete the run's folder."
        ) from error
