"""Run folders: naming them, replacing them whole, and reading them back."""

import json
import os
import platform
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import asdict, dataclass, field
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic import TypeAdapter, ValidationError

from harness.cases import Dataset, Example, Prediction
from harness.datasets import data_hash, examples_of
from harness.datasets.predictions import parse_prediction, prediction_record
from harness.errors import InputError, did_you_mean
from harness.files import digest, recover_folders, replacing, replacing_folder, write_text
from harness.scoring import Metrics, score

FORMAT_VERSION = 1
LIBRARIES = (
    "charge-harness", "jinja2", "numpy", "openai", "rank-bm25", "rjieba", "scikit-learn", "torch",
    "transformers", "vllm",
)  # fmt: skip
NOT_IN_NAME = ("source", "details", "prompt_tokens", "completion_tokens", "seconds", "shortened")


@dataclass(frozen=True)
class RunInfo:
    """What was run, and how."""

    dataset: str
    source: str
    """What `load_dataset` takes to find the dataset again."""
    split: str
    model: str
    method: str = ""
    template: str = ""
    decode: str = ""
    variant: str = ""
    seed: int | None = None
    limit: int | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    """All else that sets the run apart, and so goes into its name."""
    details: dict[str, Any] = field(default_factory=dict)
    """What is recorded but leaves the name alone, such as the device."""
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    seconds: float | None = None
    shortened: int = 0
    """Cases that lost demonstrations to the context window."""


@dataclass(frozen=True)
class Exchange:
    """A line of `transcript.jsonl`."""

    id: str
    messages: list[dict[str, str]]
    demonstrations: list[str]
    """Ids in the training split."""
    reply: str | None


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

    def transcript(self) -> Iterator[Exchange]:
        """Each case's prompt and reply, or nothing where they were not kept."""
        with _reading(self.path / "transcript.jsonl") as path:
            if path.exists():
                with path.open("rb") as lines:
                    yield from (_EXCHANGE.validate_python(json.loads(line)) for line in lines)


_INFO, _METRICS, _EXCHANGE = TypeAdapter(RunInfo), TypeAdapter(Metrics), TypeAdapter(Exchange)


def write_run(
    results: Path,
    info: RunInfo,
    examples: Sequence[Example],
    predictions: Iterable[Prediction],
    transcript: Path | None = None,
) -> Run:
    """Score the predictions and store them, in place of any run with the same settings."""
    by_id = {prediction.id: prediction for prediction in predictions}
    ordered = [by_id[example.case.id] for example in examples]
    metrics, data = score(examples, ordered), data_hash(examples)
    record = {"format": FORMAT_VERSION, **asdict(info), "data_hash": data, "versions": _versions()}
    folder = results / "runs" / _run_name(info, data)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with locked(results), replacing_folder(folder) as draft:
        _write(draft / "run.json", [record], indent=2)
        _write(draft / "predictions.jsonl", map(prediction_record, ordered))
        if metrics:
            _write(draft / "metrics.json", [asdict(metrics)], indent=2)
        if transcript:  # it holds case text, so keep it out of whatever repository this is
            write_text(draft / ".gitignore", ".gitignore\ntranscript.jsonl\n")
            shutil.move(transcript, draft / "transcript.jsonl")
    return Run(folder, info, data, metrics)


def read_runs(results: Path) -> list[Run]:
    with locked(results):
        return [_read_run(folder) for folder in _run_folders(results)]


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


def _run_name(info: RunInfo, data: str) -> str:
    identity = {key: value for key, value in asdict(info).items() if key not in NOT_IN_NAME}
    model = info.model.rstrip("/").rpartition("/")[2]
    parts = (info.dataset, info.split, model, info.method, info.variant)
    words = (re.sub(r"[^\w.]+", "-", part).encode()[:40].decode(errors="ignore") for part in parts)
    short_hash = digest([json.dumps(identity, sort_keys=True), data])[:8]
    return "_".join(filter(None, [*(word.strip("-.") for word in words), short_hash]))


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
    return sorted(path.parent for path in results.glob("runs/[!.]*/run.json"))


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
        info, data = _INFO.validate_python(record), record["data_hash"]
    with _reading(folder / "metrics.json") as path:
        metrics = _METRICS.validate_python(json.loads(path.read_bytes())) if path.exists() else None
    return Run(folder, info, data, metrics)


@contextmanager
def _reading(path: Path) -> Iterator[Path]:
    try:
        yield path
    except (ValueError, KeyError, TypeError, InputError) as error:
        problem = f"{type(error).__name__}: {error}"
        if isinstance(error, ValidationError):
            first = error.errors()[0]
            problem = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
        raise InputError(
            f"{path}: the file is damaged ({problem}). Restore it, or delete the run's folder."
        ) from error
