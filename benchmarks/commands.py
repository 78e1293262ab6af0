"""The other commands and the Python API, on MUD and on ten times MUD."""

import json
import os
import random
import shutil
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.measure import HARNESS, Command, Usage, measure, typical, workspace
from benchmarks.table import header, row, shown
from harness.cases import Dataset, Example
from harness.datasets import load_dataset
from harness.prompting.answers import format_answer

RUNS = 100
DATA = ("--dataset", "cases")


def command_rows(repeats: int) -> Iterator[str]:
    mud = load_dataset("mud")
    usual, large = (dict(_timings(mud, times, count)) for times, count in ((1, repeats), (10, 1)))
    yield header("Command", "Usual input", "Ten times that")
    for name in usual:
        yield row(name, shown(usual[name]), shown(large[name]))


def _timings(mud: Dataset, times: int, repeats: int) -> Iterator[tuple[str, Usage]]:
    with workspace() as folder:
        _write_inputs(mud, times, folder)
        for name, command in _commands(folder, times):
            yield name, typical(partial(_measure_anew, command, folder), repeats)


def _measure_anew(command: Command, folder: Path) -> Usage:
    shutil.rmtree(folder / "split", ignore_errors=True)  # `data split` overwrites nothing
    return measure(command, folder)


def _commands(folder: Path, times: int) -> Iterator[tuple[str, Command]]:
    """In order: later ones read what earlier ones wrote."""
    model = ("--model", "trained/bm25-vote-cases")
    for name, arguments in {
        "--help": (),
        "data check": ("cases",),
        "data split": ("cases/train.jsonl", "--out", "split"),
        "prompts show": (*DATA, "--method", "similar-2"),
        "prompts check": ("default", *DATA),
        "run --dry-run": (*DATA, "--suite", "llm-fewshot", "--model", "openai/model"),
        "train bm25-vote": (*DATA, "--overwrite"),
        "run": (*DATA, *model),
        "predict": ("cases/test.jsonl", *model),
        "score": ("replies.jsonl", *DATA, "--name", "replies"),
        "compare": ("bm25-vote", "replies"),
        "report": (),
    }.items():
        yield f"`{name}`", [HARNESS, *name.split(), *arguments]
    for name, call in {
        "evaluate": "evaluate(lambda c: dict.fromkeys(c.defendants, '诈骗罪'), 'cases', name='f')",
        "predictions": "predictions('replies')",
    }.items():
        yield f"`api.{name}`", [sys.executable, "-c", f"from harness import api; api.{call}"]
    runs = sorted(folder.glob("results/runs/*"))
    for number in range(RUNS * times - len(runs)):
        shutil.copytree(runs[0], runs[0].with_name(f"copy-{number}"), copy_function=os.link)
    yield f"`leaderboard`, {RUNS} runs", [HARNESS, "leaderboard"]


def _write_inputs(mud: Dataset, times: int, folder: Path) -> None:
    (folder / "cases").mkdir()
    for split, examples in mud.splits.items():
        copies = [(f"{e.case.id}-{copy}", e) for copy in range(times) for e in examples]
        _write_lines(folder / f"cases/{split}.jsonl", (_record(*pair) for pair in copies))
        if split == "test":
            replies = [f"答案如下：{format_answer(e.charges, False)}" for _, e in copies]
            random.Random(0).shuffle(replies)
            lines = zip(copies, replies, strict=True)
            _write_lines(folder / "replies.jsonl", ({"id": i, "reply": r} for (i, _), r in lines))


def _record(name: str, example: Example) -> dict[str, object]:
    defendants = [{"name": who, "charges": charges} for who, charges in example.charges.items()]
    return {"id": name, "facts": f"{example.case.facts}（{name}）", "defendants": defendants}


def _write_lines(path: Path, records: Iterable[object]) -> None:
    path.write_text("\n".join(json.dumps(one, ensure_ascii=False) for one in records), "utf-8")
