"""The HTML report: a fixed page, and the runs' data as scripts beside it.

A page opened from disk may load scripts but not fetch files. `summary.js` holds every score;
cases, verdicts and transcripts are loaded only when someone looks at them.
"""

import json
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from itertools import count, islice
from pathlib import Path
from typing import Any

from harness.cases import Dataset, Example, Prediction, Span
from harness.datasets import load_dataset
from harness.datasets.named import NAMED
from harness.errors import HarnessError, InputError
from harness.files import replacing_folder
from harness.reporting.leaderboard import leaderboard_rows, leagues
from harness.reporting.tables import title
from harness.runs.folder import Run
from harness.runs.results import locked, read_runs
from harness.scoring.verdicts import judge

PAGE = Path(__file__).with_name("page")
TRANSCRIPT_PART = 100  # cases in one file


@dataclass(frozen=True)
class Report:
    page: Path
    gaps: tuple[str, ...]
    """Why some runs show only their scores."""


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
            _write_data(draft, "summary", {"leagues": tables, "runs": summaries})
    gaps = dict.fromkeys(summary["gap"] for summary in summaries if summary["gap"])
    return Report(folder / "index.html", tuple(gaps))


def _write_runs(folder: Path, runs: Sequence[Run]) -> list[dict[str, Any]]:
    """Write what the case browser needs, with one dataset in memory at a time."""
    summaries = [_summary(run, f"run-{number}") for number, run in enumerate(runs)]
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
                used |= _write_answers(folder, summary["file"], run, dataset)
                summary["casesFile"] = f"cases-{number}"
            except (HarnessError, OSError) as error:
                summary["gap"] = f"{run.name} shows no cases: {error}"
        cases = [
            _case(split, example)
            for split, examples in dataset.splits.items()
            for example in examples
            if (split, example.case.id) in used
        ]
        _write_data(folder, f"cases-{number}", {"language": dataset.language, "cases": cases})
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
    summary = {"name": run.name, "file": file, "gap": "", "info": asdict(run.info)}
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


def _write_answers(folder: Path, file: str, run: Run, dataset: Dataset) -> set[tuple[str, str]]:
    """Write a run's verdicts and transcript. Return the split and id of each case they refer to."""
    examples, predictions = run.examples(dataset), run.predictions()
    used = {(run.info.split, example.case.id) for example in examples}
    part_of: dict[str, int] = {}
    lines = run.transcript()
    for part in count():
        if not (batch := list(islice(lines, TRANSCRIPT_PART))):
            break
        _write_data(folder, f"{file}-transcript-{part}", [vars(line) for line in batch])
        part_of |= {line.id: part for line in batch}
        used |= {("train", shown) for line in batch for shown in line.demonstrations}
    answers = [
        _answer(example, prediction) | {"part": part_of.get(prediction.id)}
        for example, prediction in zip(examples, predictions, strict=True)
    ]
    _write_data(folder, file, answers)
    return used


def _case(split: str, example: Example) -> dict[str, Any]:
    return {
        "split": split,
        "id": example.case.id,
        "facts": example.case.facts,
        "hard": example.is_hard,
        "defendants": [
            {
                "name": name,
                "gold": example.charges.get(name, ()),
                "elements": _spans(example.elements.get(name, ())),
            }
            for name in example.case.defendants
        ],
    }


def _answer(example: Example, prediction: Prediction) -> dict[str, Any]:
    kinds = {verdict.name: verdict.kind for verdict in judge(example, prediction).defendants}
    return {
        "id": prediction.id,
        "outcome": prediction.outcome,
        "unassigned": prediction.unassigned,
        "defendants": [
            {
                "kind": kinds.get(name),
                "predicted": prediction.charges.get(name, ()),
                "offList": prediction.off_list.get(name, ()),
                "evidence": _spans(prediction.evidence.get(name, ())),
                "rule": prediction.rules.get(name),
                "confidence": prediction.confidence.get(name),
            }
            for name in example.case.defendants
        ],
    }


def _spans(spans: Iterable[Span]) -> list[tuple[int, int, str]]:
    return [(span.start, span.end, span.label) for span in spans]


def _write_data(folder: Path, name: str, value: object) -> None:
    literal = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    script = f'receive("{name}", {literal});\n'
    (folder / "data" / f"{name}.js").write_bytes(script.encode(errors="backslashreplace"))
