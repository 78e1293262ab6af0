from pathlib import Path

import pytest

MODEL = Path("trained_models/bm25-vote-demo")


def contents(folder):
    return {path.name for path in folder.iterdir()} - {"training.lock"}


@pytest.mark.parametrize("aside", [".weights.replaced", "weights.old"])
def test_weights_survive_a_crash_while_they_are_replaced(cli, aside):
    cli("train", "bm25-vote")
    whole = contents(MODEL)
    (MODEL / "weights").rename(MODEL / aside)
    cli("run", "--model", "trained/bm25-vote-demo")
    assert "--overwrite" in cli("train", "bm25-vote", status=2)
    cli("train", "bm25-vote", "--overwrite")
    assert contents(MODEL) == whole
