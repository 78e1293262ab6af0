"""A user's architecture, as the manual shows it."""

import re
import shutil
from pathlib import Path

import pytest

from benchmarks.gpu_check.networks import stopping_at
from tests.loopback import rows
from tests.models.trained import accuracy, load

MANUAL = (Path(__file__).parents[2] / "docs/training.md").read_text("utf-8")
(EXAMPLE,) = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
SPEC = "code/own_words.py:OwnWords"


@pytest.fixture
def train(cli, toy_folder):
    def train(*flags, source=EXAMPLE, spec=SPEC, status=0):
        Path("code").mkdir(exist_ok=True)
        Path("code/own_words.py").write_text(source, "utf-8")
        return cli("train", spec, "--dataset", toy_folder, *flags, status=status)

    return train


def test_the_example_is_short_and_learns(cli, train, toy, toy_folder):
    assert len(EXAMPLE.splitlines()) < 40
    train("--width", 16)
    trained = load("ownwords-toy")
    assert accuracy(trained, toy.splits["test"]) > 0.8
    assert trained.model.words.embedding_dim == 16
    assert "name the defendant" in Path("trained_models/ownwords-toy/README.md").read_text("utf-8")
    cli(*trained.info.command.split()[1:], "--overwrite")
    shutil.rmtree("code")
    cli("run", "--dataset", toy_folder, "--suite", "trained")
    assert [row["model"] for row in rows()] == ["trained/ownwords-toy"]


def test_it_resumes_unless_its_code_has_changed(train):
    with stopping_at(3):
        train()
    assert "unfinished training" in train(source=f"{EXAMPLE}# changed\n", status=2)
    assert "Resuming at step 3" in train()
    train("--name", "unbroken")
    assert load("unbroken").weights_hash == load("ownwords-toy").weights_hash


def test_elsewhere_its_code_runs_only_once_it_is_trusted(cli, train, toy_folder, monkeypatch):
    train("--epochs", 1, source=f"{EXAMPLE}open('ran', 'w').close()\n")
    Path("ran").unlink()
    monkeypatch.setenv("HARNESS_CACHE", "another-machine")
    command = ["run", "--dataset", toy_folder, "--model", "trained/ownwords-toy"]
    assert "./own_words.py" in cli(*command, status=2)
    assert not Path("ran").exists()
    shutil.copy("trained_models/ownwords-toy/weights/architecture.py", "own_words.py")
    cli(*command)
    assert Path("ran").exists()


def test_the_statistics_of_its_layers_are_kept(train):
    normed = EXAMPLE.replace("self.classifier", "self.encoder").replace(
        "nn.Linear(width, len(task.charges))",
        "nn.Sequential(nn.BatchNorm1d(width), nn.Linear(width, len(task.charges)))",
    )
    train("--epochs", 1, source=normed)
    assert load("ownwords-toy").model.stored().keys() >= {"encoder.0.running_mean"}


def test_a_fault_in_it_is_shown_with_its_line(train):
    broken = f"{EXAMPLE}\n    def begin(self, items):\n        1 / 0\n"
    line = len(broken.splitlines())
    assert f"code/own_words.py, line {line}: ZeroDivisionError" in train(source=broken, status=2)


@pytest.mark.parametrize(
    ("name", "message"),
    [("Settings", "subclass of harness.models.network.Classifier"), ("Typo", "Settings, OwnWords")],
)
def test_what_is_no_architecture_is_refused(train, name, message):
    assert message in train(spec=f"code/own_words.py:{name}", status=2)
