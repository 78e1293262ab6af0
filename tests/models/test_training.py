import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from harness import api
from harness.datasets import load_dataset
from tests.loopback import rows
from tests.models.trained import load

KILLED_AT_STEP_7 = """
import os, signal, sys
from harness.cli.main import main
from harness.models.training import checkpoint, loop
loop.CHECKPOINT_SECONDS = 0
save = checkpoint.Checkpoint.save
def save_then_die(self, *args):
    save(self, *args)
    if self.step == 7:
        os.kill(os.getpid(), signal.SIGKILL)
checkpoint.Checkpoint.save = save_then_die
main(sys.argv[1:])
"""


def weights(name):
    return load_file(f"trained_models/{name}/weights/member-0.safetensors")


def test_a_killed_training_resumes_to_the_same_weights(cli, toy_folder, flags_for):
    flags = flags_for("ejudge", epochs=2, token_drop=0.3)
    command = ["train", "ejudge", "--dataset", str(toy_folder), *flags]
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_STEP_7, *command], check=False)
    assert killed.returncode == -signal.SIGKILL
    assert "unfinished training" in cli(*command, "--epochs", 3, status=2)
    assert "Resuming at step 7" in cli(*command)
    cli(*command, "--name", "unbroken")
    for name, value in weights("unbroken").items():
        assert np.allclose(weights("ejudge-toy")[name], value, atol=1e-5), name


def test_each_seed_is_the_model_that_it_would_be_alone(cli, toy_folder, flags_for):
    command = ["train", "bigru", "--dataset", toy_folder, *flags_for("bigru", epochs=1)]
    printed = cli(*command, "--seed", 0, "--seed", 1)
    assert "--model trained/bigru-toy --model trained/bigru-toy-seed1" in printed
    cli(*command, "--seed", 1, "--name", "alone")
    first, second, alone = (load(name) for name in ("bigru-toy", "bigru-toy-seed1", "alone"))
    assert first.weights_hash != second.weights_hash == alone.weights_hash


def test_a_further_seed_keeps_the_finished_ones(cli, capsys):
    assert api.train("bm25-vote", "demo", seed=[0, 1], name="m") == ["trained/m", "trained/m-seed1"]
    capsys.readouterr()
    printed = cli("train", "bm25-vote", "--name", "m", "--seed", 0, "--seed", 1, "--seed", 2)
    assert printed.count("cases to learn from") == 1
    cli("run", "--suite", "trained")
    assert sorted(row["seed"] for row in rows()) == ["0", "1", "2"]
    other = ["--name", "m", "--seed", 0, "--seed", 1, "--subset", "easy"]
    assert "--overwrite" in cli("train", "bm25-vote", *other, status=2)
    cli(*load("m-seed1").info.command.split()[1:], "--overwrite")
    assert len(list(Path("trained_models").iterdir())) == 3


def test_finished_weights_are_kept_and_a_card_alone_is_no_model(cli):
    cli("train", "bm25-vote", "--seed", 1)
    assert "--overwrite" in cli("train", "bm25-vote", "--seed", 1, status=2)
    cli("train", "bm25-vote", "--seed", 1, "--overwrite")
    shutil.rmtree("trained_models/bm25-vote-demo-seed1/weights")
    command = "harness train bm25-vote --dataset demo --seed 1"
    assert command in cli("run", "--model", "trained/bm25-vote-demo-seed1", status=2)
    assert command in cli("run", "--suite", "trained", status=2)
    cli(*command.split()[1:])
    cli("run", "--suite", "trained")
    assert [row["seed"] for row in rows()] == ["1"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("ejudge --dataset aci", "needs crime elements and categories"),
        ("encoder --dataset aci --elements", "needs crime elements"),
        ("sentence-mtl --dataset mud", "needs sentence labels"),
        ("tfidf-svm --dataset lawbench", "no labelled training split"),
        ("tfidf-svm --dataset aci --subset hard", "0 hard training case"),
        ("tfidf-svm --epochs 3", "no use for --epochs"),
        ("tfidf-svm --extra-weight 0.5", "needs --extra"),
        ("ejudge --one-pass --ablation no-rule-selector", "run --variant"),
        ("ejudg", 'Did you mean "ejudge"?'),
        ("tfidf-svm --name ../x", "cannot name a model"),
    ],
)
def test_what_cannot_be_trained_is_refused_first(cli, real_data, arguments, message):
    assert message in cli("train", *arguments.split(), status=2)
    assert not Path("trained_models").exists()


def test_a_spreadsheet_goes_from_split_to_leaderboard(cli, demo):
    lines = [
        f'{e.case.id},"{e.case.facts.replace(chr(34), "")}",{name},{charges[0]}'
        for e in demo.splits["train"]
        for name, charges in e.charges.items()
    ]
    Path("mine.csv").write_text("\n".join(["编号,案情,被告人,罪名", *lines]), encoding="utf-8-sig")
    cli("data", "split", "mine.csv", "--out", "mine")
    cli("train", "tfidf-svm", "--dataset", "mine", "--name", "svm")
    cli("run", "--dataset", "mine", "--model", "trained/svm")
    assert "trained/svm" in cli("leaderboard", "--dataset", "mine")
    assert float(rows()[0]["acc"]) > 25
    trained_on = len(load_dataset("mine").splits["train"])
    for leaky in ("trained/svm", "trained/*"):
        assert f"trained on {trained_on} of these 60" in cli(
            "run", "--dataset", "mine.csv", "--model", leaky, status=2
        )
