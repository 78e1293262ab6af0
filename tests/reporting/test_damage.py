"""One damaged run never stops the others."""

import json

import pytest

from harness.runs.results import read_runs
from tests.loopback import rows

FILES = ("run.json", "metrics.json", "predictions.jsonl", "transcript.jsonl", ".gitignore")
RUINS = {"deleted": None, "empty": b"", "list": b"[]", "object": b"{}", "binary": b"\xff\x00"}


def changed(*keys, to):
    def change(record):
        inner = record
        for key in keys[:-1]:
            inner = inner[key]
        inner[keys[-1]] = to

    return change


def assert_others_work(cli, damaged, has_row):
    printed = [cli("leaderboard"), cli("report")]
    assert "B is better" in cli("compare", "weak", "strong")
    assert (damaged.name in {row["run"] for row in rows()}) == has_row
    if not has_row:
        assert all(text.count(damaged.name) == 1 for text in printed)


@pytest.fixture
def damaged(store):
    store("weak", right=1)
    store("strong", right=16)
    line = json.dumps({"id": "1", "messages": [], "demonstrations": [], "reply": "theft"})
    return store("damaged", reply=line)


@pytest.mark.parametrize("file", FILES)
def test_a_ruined_file(damaged, cli, file):
    for ruin in RUINS.values():
        path = damaged.path / file
        path.unlink() if ruin is None else path.write_bytes(ruin)
        assert_others_work(cli, damaged, has_row=file not in FILES[:2])
        if file in FILES[:3]:
            for pair in (("damaged", "weak"), ("weak", "damaged")):
                assert f"{file}: the file is missing or damaged" in cli("compare", *pair, status=2)


@pytest.mark.parametrize(
    ("file", "change"),
    [
        ("run.json", changed("format", to=3)),
        ("run.json", changed("format", to="2")),
        ("run.json", changed("data_hash", to=None)),
        ("run.json", changed("settings", "members", to=[1])),
        ("run.json", changed("settings", "members", to=[{}, {}])),
        ("run.json", changed("settings", "request", to=[])),
        ("run.json", changed("details", "credit", to=[])),
        ("metrics.json", changed("subsets", to={})),
        ("metrics.json", changed("subsets", "all", "values", to={})),
        ("metrics.json", changed("subsets", "hard", "intervals", "other", to=[0, 1])),
        ("metrics.json", changed("subsets", "all", "values", "acc", to=float("nan"))),
    ],
)
def test_a_file_of_the_wrong_shape(damaged, cli, file, change):
    record = json.loads((damaged.path / file).read_bytes())
    change(record)
    (damaged.path / file).write_text(json.dumps(record), encoding="utf-8")
    assert_others_work(cli, damaged, has_row=False)


def test_a_released_run_without_its_metrics_is_named(damaged, cli):
    record = json.loads((damaged.path / "run.json").read_bytes()) | {"format": 1}
    del record["is_scored"]
    (damaged.path / "run.json").write_text(json.dumps(record), encoding="utf-8")
    (damaged.path / "metrics.json").unlink()
    assert_others_work(cli, damaged, has_row=False)


def test_run_names_a_damaged_run_and_goes_on(damaged, server, cli):
    (damaged.path / "metrics.json").write_bytes(b"")
    assert cli("run", *server.flags, "--method", "zero-shot").count(damaged.name) == 1
    assert {row["model"] for row in rows()} == {"weak", "strong", "openai/mock"}


def test_only_the_same_answers_mend_a_damaged_run(store, results):
    damaged = store(right=4)
    (damaged.path / "run.json").write_bytes(b"")
    assert store(right=5).path != damaged.path
    assert store(right=4).path == damaged.path and len(read_runs(results)) == 2


def test_a_run_of_a_newer_format_is_never_replaced(store):
    newer = store().path / "run.json"
    newer.write_text('{"format": 3}', encoding="utf-8")
    assert store().path != newer.parent and json.loads(newer.read_bytes()) == {"format": 3}
