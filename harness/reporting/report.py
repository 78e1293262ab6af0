"""The HTML report: whole, as a folder, or its scores alone, as one file."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from harness.cases import Dataset
from harness.datasets import load_dataset
from harness.datasets.named import NAMED
from harness.errors import HarnessError, InputError
from harness.files import replacing_folder
from harness.reporting.case_data import CaseWriter
from harness.reporting.labels import labels_of, short_hash
from harness.reporting.leaderboard import leaderboard_rows
from harness.reporting.page_files import SUMMARY, Data, start_folder, write_single_file
from harness.reporting.sendable import sendable_label, sendable_row
from harness.reporting.summary import run_summary, summary
from harness.runs.folder import Run
from harness.runs.results import locked, read_runs


@dataclass(frozen=True)
class Report:
    page: Path
    gaps: tuple[str, ...] = ()
    """Why some runs show no cases, or no transcript."""


def write_report(results: Path) -> Report:
    """Write `report/` in the results folder, in place of an earlier report."""
    folder = results / "report"
    if any(folder.glob("*")) and not (folder / "data" / f"{SUMMARY}.js").exists():
        raise InputError(f"{folder} holds files that are not a report. Move them, and try again.")
    with locked(results):
        runs = _runs(results)
        with replacing_folder(folder) as draft:
            data = start_folder(draft)
            cases = _write_cases(runs, data)
            entries = [
                run_summary(run, label, data)
                | cases[run.name]
                | {"info": data.add(asdict(run.info))}
                for run, label in zip(runs, labels_of(runs), strict=True)
            ]
            data.add(summary(runs, leaderboard_rows(runs), data) | {"runs": entries}, SUMMARY)
    gaps = dict.fromkeys(entry["gap"] for entry in entries if entry["gap"])
    return Report(folder / "index.html", tuple(gaps))


def write_scores_only(results: Path, path: Path) -> Report:
    """Write one file from `run.json` and `metrics.json` alone. No dataset or answer is opened."""
    if path.suffix.lower() != ".html":
        raise InputError(f"--scores-only {path}: the name must end in .html.")
    runs = _runs(results)
    scripts: dict[str, str] = {}
    data = Data(scripts.__setitem__)
    renamed = [replace(run, path=Path(short_hash(run.name))) for run in runs]
    entries = [
        run_summary(run, sendable_label(label), data)
        for run, label in zip(renamed, labels_of(runs), strict=True)
        if run.metrics
    ]
    rows = list(map(sendable_row, leaderboard_rows(runs)))
    data.add(summary(renamed, rows, data) | {"runs": entries, "isScoresOnly": True}, SUMMARY)
    write_single_file(path, list(scripts.values()))
    return Report(path)


def _runs(results: Path) -> list[Run]:
    if runs := read_runs(results):
        return runs
    raise InputError(
        f"{results}: no runs to report. `harness run` makes some, and --results names "
        "another folder."
    )


def _write_cases(runs: Sequence[Run], data: Data) -> dict[str, dict[str, Any]]:
    """By run, where its cases are or why they are not. One dataset is in memory at a time."""
    found: dict[str, dict[str, Any]] = {}
    for source in dict.fromkeys(run.info.source for run in runs):
        found |= _write_source(source, [run for run in runs if run.info.source == source], data)
    return found


def _write_source(source: str, runs: Sequence[Run], data: Data) -> dict[str, dict[str, Any]]:
    try:
        writer = CaseWriter(_load_offline(source), data)
    except (HarnessError, OSError) as error:
        return {run.name: {"gap": f"Runs on {source} show no cases: {error}"} for run in runs}
    found = {}
    for run in runs:
        try:
            found[run.name] = writer.write_answers(run)
        except (HarnessError, OSError) as error:
            found[run.name] = {"gap": f"{run.name} shows no cases: {error}"}
    cases = writer.write_cases()
    return {name: entry | {"cases": cases} for name, entry in found.items()}


def _load_offline(source: str) -> Dataset:
    """Runs may come from another machine, and looking at them should start no download."""
    named = NAMED.get(source)
    if named and not all((named.folder / file.name).exists() for file in named.downloads):
        raise InputError(
            f"it is not in {named.folder}. Set HARNESS_DATA, or start a run on it to download it."
        )
    return load_dataset(source)
