import errno
import json
import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count

import pytest

from harness.cases import Example, Span
from harness.errors import InputError
from harness.reporting.leaderboard import write_leaderboard
from harness.runs.info import RunInfo
from harness.runs.results import find_run, read_runs
from harness.runs.writing import write_run
from tests.scoring.builders import example, prediction


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_run_reads_back_as_written_and_holds_no_case_text(results):
    answer = prediction(1, A="盗窃罪", B="", off_list={"B": ("罪\ud83d\u2028",)}, unassigned="x")
    answer = replace(answer, evidence={"A": (Span(0, 3, "act"),)})
    info = RunInfo("own", "own.csv", "test", "m", settings={"temperature": 0})
    run = write_run(results, info, [example(1, "a secret", A="盗窃罪", B="x")], [answer])
    assert read_runs(results) == [run]
    assert run.predictions() == [answer]
    files = contents(run.path)
    assert files.keys() == {".gitignore", "run.json", "predictions.jsonl", "metrics.json"}
    assert b"secret" not in b"".join(files.values())
    record = json.loads(files["run.json"])
    assert record["format"] == 2 and "numpy" in record["versions"]


def test_the_name_follows_from_the_settings(store, demo_cases, results):
    name = store("hf/org/Model-1.5B", method="fixed-2", settings={"a": 1, "b": 2}).name
    assert re.fullmatch(r"demo_test_Model-1\.5B_fixed-2_[0-9a-f]{8}", name)

    def named(**changes):
        same = {"model": "hf/org/Model-1.5B", "method": "fixed-2", "settings": {"b": 2, "a": 1}}
        return store(**same | changes).name

    assert named(source="moved", details={"device": "cpu"}, seconds=3.0, prompt_tokens=9) == name
    assert named(examples=[*demo_cases[:8], *demo_cases[:7:-1]]) == name
    assert len(read_runs(results)) == 1
    changes = [{"seed": 1}, {"settings": {}}, {"examples": demo_cases[1:]}, {"decode": "free"}]
    assert len({name, *(named(**change) for change in changes)}) == 5


@pytest.mark.parametrize("text", ["../..", "a:b*?<>|\\c ", ".hidden", "模型" * 200, "-x\n"])
def test_any_setting_gives_a_portable_name(store, results, text):
    run = store(text, dataset=text, variant=text, method=text)
    assert re.fullmatch(r"\w[\w.-]*", run.name) and len(run.name.encode()) < 230
    assert read_runs(results) == [run]


def test_unlabelled_cases_get_predictions_but_no_row(store, demo_cases, results):
    run = store(examples=[Example(one.case) for one in demo_cases], right=0)
    assert run.metrics is None and len(run.predictions()) == len(demo_cases)
    assert run.name not in write_leaderboard(results).read_text(encoding="utf-8")


def test_a_crash_at_any_step_leaves_the_old_run_or_the_new(store, results, tmp_path, monkeypatch):
    new = contents(store(reply="new").path)
    run = store(reply="old")
    old, steps = contents(run.path), count()

    def after_a_copy(call):
        """A copy of the folder is what kill -9 would leave of it at this moment."""

        def step(*args, **kwargs):
            shutil.copytree(results, tmp_path / "crashes" / str(next(steps)))
            return call(*args, **kwargs)

        return step

    with monkeypatch.context() as patch:
        for name in ("rename", "replace", "unlink", "rmdir"):
            patch.setattr(os, name, after_a_copy(getattr(os, name)))
        store(reply="new")
    survivors = []
    for crashed in (tmp_path / "crashes").iterdir():
        (survivor,) = read_runs(crashed)
        assert [path.name for path in (crashed / "runs").iterdir()] == [run.name]
        survivors.append(contents(survivor.path))
    assert old in survivors and new in survivors
    assert all(survivor in (old, new) for survivor in survivors)


def test_a_full_disk_keeps_the_old_run_and_leaderboard(store, results, monkeypatch):
    run = store(right=4)
    before = contents(run.path), write_leaderboard(results).read_bytes()

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    for write in (lambda: store(right=12), lambda: write_leaderboard(results)):
        with pytest.raises(OSError, match="No space"):
            write()
    assert (contents(run.path), (results / "leaderboard.csv").read_bytes()) == before
    assert list((results / "runs").iterdir()) == [run.path]


def test_writers_at_the_same_time_lose_no_row(store, results):
    def work(number):
        store("contested", right=number)
        store(f"own-{number}")
        write_leaderboard(results)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    runs, board = read_runs(results), (results / "leaderboard.csv").read_text(encoding="utf-8")
    assert len(runs) == 8 and all(run.name in board for run in runs)


def test_finding_a_run(store, results):
    first, _ = store("alpha"), store("alpha-2")
    for wanted in (first.name, first.name[-8:], "alpha_", first.path):
        assert find_run(results, wanted) == first
    with pytest.raises(InputError, match="fits 2 runs"):
        find_run(results, "alpha")
    with pytest.raises(InputError, match="no run is named"):
        find_run(results, "beta")


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("run.json", '{"format": 3}', "Upgrade charge-harness"),
        ("run.json", "<<<<<<< HEAD", "run.json: the file is missing or damaged"),
        ("run.json", '{"format": 1}', "dataset: Field required"),
        ("metrics.json", "[]", "metrics.json: the file is missing or damaged"),
        ("predictions.jsonl", '{"id": "1"}', "predictions.jsonl: the file is missing or damaged"),
    ],
)
def test_a_bad_file_gets_one_clear_message(store, results, file, text, message):
    (store().path / file).write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        find_run(results, "model").predictions()
