import shutil
import subprocess
from pathlib import Path

import pytest

from harness import api
from harness.datasets import load_dataset
from harness.datasets.named import NAMED
from harness.runs.info import RunInfo
from harness.runs.writing import write_run
from tests.scoring.builders import right_on


@pytest.fixture
def results(tmp_path):
    return tmp_path / "results"


@pytest.fixture(scope="session")
def demo_cases():
    return load_dataset("demo").splits["test"]


@pytest.fixture
def store(results, demo_cases):
    """Write a run on the demo's test cases that has the first `right` of them right."""

    def write(model="model", right=8, examples=None, reply=None, **settings):
        examples = examples or demo_cases[: settings.get("limit")]
        predictions = right_on(examples, [one.case.id for one in examples[:right]])
        info = {"dataset": "demo", "source": "demo", "split": "test", "model": model} | settings
        transcript = Path("transcript.part") if reply else None
        if transcript:
            transcript.write_text(reply, encoding="utf-8")
        return write_run(results, RunInfo(**info), examples, predictions, transcript)

    return write


@pytest.fixture
def own():
    """A copy of the demo, which as a user's own dataset is private and can be edited."""
    return Path(shutil.copytree(NAMED["demo"].folder, "own"))


@pytest.fixture
def column():
    """A column of the measured rows, oldest run first."""

    def values(name, results="results"):
        rows = api.leaderboard(results).query("source == 'measured' and subset == 'all'")
        return rows.sort_values(["date", "run"])[name].tolist()

    return values


@pytest.fixture
def tracked():
    """The files that git would track in the working folder."""
    if not shutil.which("git"):
        pytest.skip("needs git")

    def files():
        subprocess.run(["git", "init", "-q"], check=True)
        listed = subprocess.check_output(
            ["git", "ls-files", "-oz", "--exclude-standard"], text=True
        )
        return [Path(name) for name in listed.split("\0") if name]

    return files
