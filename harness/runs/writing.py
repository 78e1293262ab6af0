"""Naming a run's folder, and writing it whole."""

import json
import os
import platform
import re
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import UTC, datetime
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from harness.cases import Example, Prediction
from harness.datasets import data_hash
from harness.datasets.predictions import prediction_record
from harness.datasets.splits import cases_hash
from harness.errors import InputError
from harness.files import digest, replacing, replacing_folder
from harness.runs.folder import Run, raw_record, read_run
from harness.runs.info import FORMAT_VERSION, LABELS, RunInfo, parts_of
from harness.runs.privacy import keep_out_of_git
from harness.runs.results import locked
from harness.scoring import score

LIBRARIES = (
    "charge-harness", "jinja2", "numpy", "openai", "rank-bm25", "rjieba", "scikit-learn", "torch",
    "transformers", "vllm",
)  # fmt: skip
IN_NAME = ("dataset", "split", *LABELS, "limit", "served", "settings")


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
        first = results / "runs" / _run_name(info, data)
        apart = first.with_name(_run_name(info, data, answers))
        folder = apart if apart.exists() or _holds_others(first, answers, lines) else first
        info = replace(info, date=_date(folder), working_folder=_working_folder(results, info))
        info = _with_earlier_cost(info, folder)
        record = {
            "format": FORMAT_VERSION,
            **asdict(info),
            "data_hash": data,
            "cases_hash": cases_hash(examples),
            "answers_hash": answers,
            "is_scored": bool(metrics),
            "versions": _versions(),
        }
        with replacing_folder(folder) as draft:
            keep_out_of_git(draft, info.dataset)
            _write(draft / "run.json", [record], indent=2)
            _write(draft / "predictions.jsonl", lines)
            if metrics:
                _write(draft / "metrics.json", [asdict(metrics)], indent=2)
            if transcript:
                shutil.move(transcript, draft / "transcript.jsonl")
    return Run(folder, info, data, metrics, cases_hash(examples))


def _run_name(info: RunInfo, *hashes: str) -> str:
    identity = {key: value for key, value in asdict(info).items() if key in IN_NAME}
    model = re.sub(r"[^(, ]*/(?=.)", "", info.model)
    strategy = "" if info.strategy == "direct" else info.strategy
    parts = (info.dataset, info.split, model, strategy, info.method, info.variant)
    words = (re.sub(r"[^\w.]+", "-", part).encode()[:40].decode(errors="ignore") for part in parts)
    short_hash = digest([json.dumps(identity, sort_keys=True), *hashes])[:8]
    return "_".join(filter(None, [*(word.strip("-.") for word in words), short_hash]))


def _holds_others(folder: Path, answers_hash: str, lines: list[dict[str, Any]]) -> bool:
    """Whether writing here would lose something. A damaged run of these answers is mended."""
    record = raw_record(folder)
    if isinstance(record.get("format"), int) and record["format"] > FORMAT_VERSION:
        return True
    if isinstance(stored_hash := record.get("answers_hash"), str):
        return stored_hash != answers_hash
    try:
        stored = list(map(json.loads, (folder / "predictions.jsonl").read_bytes().splitlines()))
    except (OSError, ValueError, RecursionError):
        return False
    return stored not in ([], lines)


def _date(folder: Path) -> str:
    """Giving the same answers again leaves the date alone. Milliseconds keep runs in order."""
    earlier = raw_record(folder).get("date")
    now = datetime.now(UTC).isoformat(timespec="milliseconds")
    return earlier if earlier and isinstance(earlier, str) else now


def _with_earlier_cost(info: RunInfo, folder: Path) -> RunInfo:
    """Giving the same answers again, this time with no prices, leaves their cost alone."""
    if not info.prices:
        with suppress(InputError):
            earlier = read_run(folder).info
            return replace(info, prices=earlier.prices, cost_per_1000=earlier.cost_per_1000)
    return info


def _working_folder(results: Path, info: RunInfo) -> str:
    """It is relative, so that it still holds when the project is moved or cloned."""
    folders = [Path(part.details["folder"]) for part in parts_of(info) if "folder" in part.details]
    if all(folder.is_absolute() for folder in folders):
        return ""
    try:
        return Path(os.path.relpath(Path.cwd(), results.resolve())).as_posix()
    except ValueError:  # on Windows, another drive
        return Path.cwd().as_posix()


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
