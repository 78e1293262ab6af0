import os
from pathlib import Path

import pytest

from harness.cli.main import main
from harness.datasets import load_dataset
from tests.loopback import oracle, serving

SHARED = Path(__file__).parents[2] / "shared"
REAL_DATA = Path(os.environ.get("HARNESS_DATA", SHARED / "data")).resolve()


@pytest.fixture(autouse=True)
def scratch_folders(tmp_path, monkeypatch):
    """Keep every test out of the user's results, models and reply store."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HARNESS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("HARNESS_DATA", str(tmp_path / "data"))
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)


@pytest.fixture
def real_data(monkeypatch):
    """The folder of real datasets, set as HARNESS_DATA."""
    if not (REAL_DATA / "mud").is_dir():
        pytest.skip("set HARNESS_DATA to a folder with mud/, aci/ and lawbench/")
    monkeypatch.setenv("HARNESS_DATA", str(REAL_DATA))
    return REAL_DATA


@pytest.fixture
def cli(capsys):
    """Run `harness ARGS` in this process, check its exit status and return what it printed."""

    def run(*args, status=0):
        returned = main([str(arg) for arg in args])
        printed = "".join(capsys.readouterr())
        assert returned == status, printed
        return printed

    return run


@pytest.fixture(scope="session")
def demo():
    return load_dataset("demo")


@pytest.fixture
def server(demo, monkeypatch):
    """A loopback server that answers the demo correctly until a test changes `respond`."""
    monkeypatch.setattr("harness.backends.openai.pacing.FIRST_WAIT", 0.001)
    with serving(oracle(demo)) as running:
        yield running
