"""Keeping names and case text out of whatever repository holds the results."""

from pathlib import Path

from harness.datasets.named import NAMED
from harness.files import write_text
from harness.progress import note
from harness.runs.folder import raw_record
from harness.runs.results import run_folders

PREDICTIONS = "predictions.jsonl"


def keep_out_of_git(folder: Path, dataset: str) -> None:
    """A transcript holds case text, and predictions pair names with charges."""
    private = [] if dataset in NAMED else [PREDICTIONS]
    wanted = [".gitignore", "*.draft", "transcript.jsonl", *private]
    lines = dict.fromkeys([*_ignored(folder), *wanted])
    write_text(folder / ".gitignore", "".join(f"{line}\n" for line in lines))


def protect_older_runs(results: Path) -> None:
    """Release 0.1.0 let git track every run's predictions."""
    protected = []
    for folder in run_folders(results):
        try:
            if (folder / PREDICTIONS).exists() and PREDICTIONS not in _ignored(folder):
                dataset = str(raw_record(folder).get("dataset"))
                if dataset not in NAMED:
                    keep_out_of_git(folder, dataset)
                    protected.append(folder)
        except OSError as error:
            note(f"{folder / PREDICTIONS} may name people, and git may track it: {error}")
    if protected:
        note(
            f"Git now ignores {PREDICTIONS} in {len(protected):,} of the older runs, as it names "
            "people. If it tracks any already, `git ls-files -ci --exclude-standard` lists them "
            "and `git rm --cached` drops them."
        )


def _ignored(folder: Path) -> list[str]:
    path = folder / ".gitignore"
    return path.read_text(encoding="utf-8", errors="replace").splitlines() if path.exists() else []
