"""The HTML report: a fixed page, and the runs' data as scripts beside it.

A page opened from disk may load scripts but not fetch files. `summary.js` holds every score;
cases, verdicts and transcripts are loaded only when someone looks at them.
"""

import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from harness.cases import Dataset
from harness.datasets import load_dataset
from harness.datasets.named import NAMED
from harness.errors import HarnessError, InputError
from harness.files import replacing_folder
from harness.reporting.case_data import case_data, write_answers, write_data
from harness.reporting.families import curve_families
from harness.reporting.labels import labels_of
from harness.reporting.leaderboard import leaderboard_rows, leagues
from harness.reporting.standing import STANDINGS, explained
from harness.reporting.wording import title
from harness.runs.folder import Run
from harness.runs.results import locked, read_runs

PAGE = Path(__file__).with_name("page")


@dataclass(frozen=True)
class Report:
    page: Path
    gaps: tuple[str, ...]
    """Why some runs show no cases, or no transcript."""


def write_report(results: Path) -> Report:
    """Write `report/` in the results folder, in place of an earlier report."""
    folder = results / "report"
    if any(folder.glob("*")) and not (folder / "data" / "summary.js").exists():
        raise InputError(f"{folder} holds files that are not a report. Move them, and try again.")
    with locked(results):
        runs = read_runs(results)
        if not runs:
            raise InputError(
                f"{results}: no runs to report. `harness run` makes some, and --results names "
                "another folder."
            )
        with replacing_folder(folder) as draft:
            (draft / "data").mkdir()
            (draft / ".gitignore").write_text("*\n", encoding="utf-8")  # it holds case text
            for asset in PAGE.iterdir():
                shutil.copyfile(asset, draft / asset.name)
            summaries = _write_runs(draft, runs)
            tables = [
                {"title": title(rows), "rows": rows} for rows in leagues(leaderboard_rows(runs))
            ]
            overview = {
                "leagues": tables,
                "runs": summaries,
                "families": curve_families(runs),
                "standings": [(name, name and explained(name)) for name in STANDINGS],
            }
            write_data(draft, "summary", overview)
    gaps = dict.fromkeys(summary["gap"] for summary in summaries if summary["gap"])
    return Report(folder / "index.html", tuple(gaps))


def _write_runs(folder: Path, runs: Sequence[Run]) -> list[dict[str, Any]]:
    """Write what the case browser needs, with one dataset in memory at a time."""
    summaries = [
        _summary(run, f"run-{number}") | {"label": label}
        for number, (run, label) in enumerate(zip(runs, labels_of(runs), strict=True))
    ]
    by_source: dict[str, list[tuple[Run, dict[str, Any]]]] = {}
    for run, summary in zip(runs, summaries, strict=True):
        by_source.setdefault(run.info.source, []).append((run, summary))
    for number, (source, members) in enumerate(by_source.items()):
        try:
            dataset = _load_offline(source)
        except (HarnessError, OSError) as error:
            for _, summary in members:
                summary["gap"] = f"Runs on {source} show no cases: {error}"
            continue
        used: set[tuple[str, str]] = set()
        for run, summary in members:
            try:
                written = write_answers(folder, summary["file"], run, dataset)
                used |= written.cases
                summary |= {"casesFile": f"cases-{number}", "gap": written.gap}
            except (HarnessError, OSError) as error:
                summary["gap"] = f"{run.name} shows no cases: {error}"
        cases = [
            case_data(split, example)
            for split, examples in dataset.splits.items()
            for example in examples
            if (split, example.case.id) in used
        ]
        write_data(folder, f"cases-{number}", {"language": dataset.language, "cases": cases})
    return summaries


def _load_offline(source: str) -> Dataset:
    """Runs may come from another machine, and looking at them should start no download."""
    named = NAMED.get(source)
    if named and not all((named.folder / file.name).exists() for file in named.downloads):
        raise InputError(
            f"it is not in {named.folder}. Set HARNESS_DATA, or start a run on it to download it."
        )
    return load_dataset(source)


def _summary(run: Run, file: str) -> dict[str, Any]:
    """Names from data are never keys: in a script, one such as `__proto__` would vanish."""
    summary: dict[str, Any] = {"name": run.name, "file": file, "gap": "", "info": asdict(run.info)}
    if not run.metrics:
        return summary
    return summary | {
        "subsets": {name: asdict(scores) for name, scores in run.metrics.subsets.items()},
        "charges": [{"name": name, **asdict(one)} for name, one in run.metrics.charges.items()],
        "confusion": [
            (gold, given, number)
            for gold, row in run.metrics.confusion.items()
            for given, number in row.items()
        ],
    }
