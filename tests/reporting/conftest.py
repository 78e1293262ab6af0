from pathlib import Path

import pytest

from harness.datasets import load_dataset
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
