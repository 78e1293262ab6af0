"""Stale, oracle and ablation rows are marked, and stand apart."""

import re
import shutil
from pathlib import Path

import pytest

from harness import api
from harness.files import checksum
from tests.released.test_released import unpack

ROOT = Path(__file__).parents[2]


@pytest.fixture
def trained():
    api.evaluate(api.train("bm25-vote", "demo", name="m"))
    return Path("trained_models/m")


@pytest.mark.parametrize(
    "lost", ["weights", "weights/member-0.safetensors", "weights/charges.json", ".", ".."]
)
def test_deleted_weights_make_a_row_stale(trained, column, lost):
    assert column("standing") == [""]
    path = (trained / lost).resolve()
    path.unlink() if path.is_file() else shutil.rmtree(path)
    assert column("standing") == ["stale"]


def test_retraining_keeps_the_old_row_below_the_new(trained, cli, demo_cases, column):
    members = ["trained/m", lambda case: dict.fromkeys(case.defendants, "theft")]
    api.evaluate(members, ensemble=True, name="both")
    api.train("tfidf-svm", "demo", name="m", overwrite=True)
    assert "weights 2" in cli("run", "--model", "trained/m")
    assert column("standing") == ["stale", "stale", ""]
    printed = cli("leaderboard")
    assert printed.index("tfidf-svm") < printed.index("[stale]")
    assert "[stale]" in cli("compare", *column("run")[::2])


def test_the_working_folder_does_not_count(tmp_path, monkeypatch, column):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    model = api.train("bm25-vote", "demo", models="mine")
    api.evaluate(model, models="mine", results="out/deep")
    monkeypatch.chdir(tmp_path)
    Path("project").rename("moved")
    assert column("standing", "moved/out/deep") == [""]
    shutil.copytree("moved/mine", "mine")
    shutil.rmtree(next(Path("moved/mine").iterdir()))
    assert column("standing", "moved/out/deep") == ["stale"]


def test_a_clone_has_cards_without_weights(trained, tracked, column):
    api.train("tfidf-svm", "demo", name="m", overwrite=True)
    api.evaluate("trained/m")
    for file in tracked():
        Path("clone", file.parent).mkdir(parents=True, exist_ok=True)
        shutil.copy(file, Path("clone", file))
    shutil.rmtree("trained_models")
    assert not Path("clone", trained, "weights").exists()
    assert column("standing", "clone/results") == ["stale", ""]


def test_the_projects_own_rows_are_not_stale_in_a_clone(column):
    left_behind = shutil.ignore_patterns(".*", "weights", "checkpoint", "transcript.*")
    for folder in ("results/runs", "trained_models"):
        shutil.copytree(ROOT / folder, Path("clone", folder), ignore=left_behind)
    assert set(column("standing", "clone/results")) == {"", "ablation", "oracle"}


def test_released_runs_are_held_against_their_weights(monkeypatch):
    def standing():
        rows = api.leaderboard().query("model == 'trained/tfidf-svm'")
        return set(rows.standing)

    hashed = []
    monkeypatch.setattr("harness.runs.staleness.QUICK_TO_HASH", 0)
    monkeypatch.setattr(
        "harness.runs.staleness.checksum", lambda p: hashed.append(p) or checksum(p)
    )
    unpack("results", "model-tfidf-svm")
    assert standing() == standing() == {""} and len(hashed) == 1
    with Path("trained_models/tfidf-svm/weights/member-0.safetensors").open("ab") as file:
        file.write(b" ")
    assert standing() == {"stale"}


def test_only_standard_rows_are_ranked_or_bold(store, cli):
    store("cheat", right=16, variant="elements+oracle")
    store("part", right=14, variant="gru-matcher")
    store("best", right=8, variant="sentence-encoder")
    store("worst", right=2)
    for form, bold in (("markdown", "**"), ("latex", "textbf"), ("terminal", None)):
        lines = cli("leaderboard", "--format", form, "--sort", "case_acc").splitlines()
        found = [line for line in lines if re.search(r"(best|worst|part|cheat).*\d\.\d", line)]
        assert re.findall("best|worst|part|cheat", "".join(found)) == [
            "best",
            "worst",
            "part",
            "cheat",
        ]
        assert "ablation" in found[2]
        if bold:
            assert [bold in line for line in found] == [True, False, False, False]


def test_published_rows_have_a_standing_too(cli):
    rows = api.leaderboard().query("dataset == 'mud' and subset == 'hard'")
    assert list(dict.fromkeys(rows.standing)) == ["", "ablation", "oracle"]
    assert set(rows.query("standing == 'oracle'").model.str[-1]) == {"+"}
    table = cli("leaderboard", "--dataset", "mud", "--format", "markdown").splitlines()
    assert [line.split()[1] for line in table if "**82.6**" in line] == [r"EJudge\*"]
