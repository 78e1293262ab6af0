"""A results folder: finding its runs, and taking turns at it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from filelock import FileLock

from harness.errors import InputError, did_you_mean
from harness.files import recover_folders
from harness.progress import note
from harness.runs.folder import Run, raw_record, read_run


def read_runs(results: Path) -> list[Run]:
    """Every run that opens. Each one that does not is named, and stops nothing."""
    runs = []
    with locked(results):
        for folder in run_folders(results):
            try:
                run = read_run(folder)
            except InputError as error:
                note(f"Leaving out a run. {error}")
                continue
            if not run.metrics and "is_scored" not in raw_record(folder):  # format 1 does not say
                note(f"{folder} has no row: its cases had no labels, or metrics.json is gone.")
            runs.append(run)
    return runs


def with_neighbours(runs: Sequence[Run]) -> list[Run]:
    """The runs, and those stored beside them that are of the same models on the same cases."""
    wanted = [(run.info.model, run.data_hash) for run in runs]
    found = {run.path.resolve(): run for run in runs}
    for parent in dict.fromkeys(path.parent for path in found):
        for folder in (folder for folder in parent.glob("[!.]*/") if folder not in found):
            record = raw_record(folder)
            if (record.get("model"), record.get("data_hash")) in wanted:
                with suppress(InputError):
                    found.setdefault(folder.resolve(), read_run(folder))
    return list(found.values())


def find_run(results: Path, wanted: str | Path) -> Run:
    """The run with this name, at this path, or whose name alone contains this text."""
    if is_run_folder(wanted):
        return read_run(Path(wanted).resolve())
    with locked(results):
        names, part = [folder.name for folder in run_folders(results)], str(wanted)
        matches = [part] if part in names else [name for name in names if part in name]
        if len(matches) == 1:
            return read_run(results / "runs" / matches[0])
    if matches:
        listed = "".join(f"\n  {name}" for name in matches)
        raise InputError(f'"{part}" fits {len(matches)} runs. Give more of the name:{listed}')
    raise InputError(
        f'{results / "runs"}: no run is named "{part}".{did_you_mean(part, names)} '
        "`harness leaderboard` lists the runs."
    )


def is_run_folder(path: str | Path) -> bool:
    return (Path(path) / "run.json").is_file()


@contextmanager
def locked(results: Path) -> Iterator[None]:
    """Keep other processes out of a results folder, and undo what a killed one left half done."""
    writable = os.access(results, os.W_OK)
    with FileLock(results.resolve() / ".lock", is_singleton=True) if writable else nullcontext():
        if writable:
            recover_folders(results / "runs")
        yield


def run_folders(results: Path) -> list[Path]:
    return sorted(results.glob("runs/[!.]*/"))
