import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

from harness.datasets import load_dataset
from harness.models.classifier import EncoderClassifier
from harness.models.training.selection import merit
from tests.loopback import rows

KILLED_AT_STEP_13 = """
import os, signal, sys
from harness.cli.main import main
from harness.models import checkpoint, network
network.CHECKPOINT_SECONDS = 0
save = checkpoint.Checkpoint.save
def save_then_die(self, *args):
    save(self, *args)
    if self.step == 13:
        os.kill(os.getpid(), signal.SIGKILL)
checkpoint.Checkpoint.save = save_then_die
main(sys.argv[1:])
"""


def weights(name):
    return load_file(f"trained_models/{name}/weights/member-0.safetensors")


def dev_scores(name):
    return json.loads(Path("trained_models", name, "model.json").read_text())["dev_scores"]


def test_a_killed_training_resumes_to_the_same_weights(cli, flags_for):
    command = ["train", "ejudge", *map(str, flags_for("ejudge")), "--epochs", "2"]
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_STEP_13, *command], check=False)
    assert killed.returncode == -signal.SIGKILL
    assert "unfinished training" in cli(*command, "--epochs", 3, status=2)
    assert "Resuming at step 13" in cli(*command)
    cli(*command, "--name", "unbroken")
    for name, value in weights("unbroken").items():
        assert np.allclose(weights("ejudge-demo")[name], value, atol=1e-5), name


def test_two_processes_train_as_one_does(cli, flags_for):
    command = ["train", "bigru", *map(str, flags_for("bigru")), "--epochs", "5"]
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    loopback = ["--standalone", "--local-addr", "127.0.0.1", "--rdzv-endpoint", "127.0.0.1:0"]
    subprocess.run(
        [*launcher, *loopback, "-m", "harness", *command, "--name", "two", "--device", "cpu"],
        check=True,
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
    )
    cli(*command, "--name", "one")
    assert "2 processes" in Path("trained_models/two/README.md").read_text("utf-8")
    for name in ("one", "two"):
        cli("run", "--model", f"trained/{name}", "--split", "train")
    first, second = (float(row["acc"]) for row in rows())
    assert min(first, second) > 50 and abs(first - second) < 15
    assert abs(dev_scores("one")["acc"] - dev_scores("two")["acc"]) < 20


def test_a_lack_of_memory_splits_the_batch(cli, flags_for, monkeypatch):
    read = EncoderClassifier.read

    def cramped(self, items):
        if len(items) > 3:
            raise torch.OutOfMemoryError
        return read(self, items)

    monkeypatch.setattr(EncoderClassifier, "read", cramped)
    assert "1 case(s) per pass" in cli("train", "encoder", *flags_for("encoder"), "--epochs", 1)
    assert dev_scores("encoder-demo")["acc"] > 0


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


def test_the_temperature_can_be_searched(cli, flags_for):
    quick = [*flags_for("ejudge"), "--epochs", 1, "--subset", "easy"]
    cli("train", "ejudge", *quick, "--search-temperature", "--name", "best")
    for temperature in (0.1, 0.05, 0.01):
        cli("train", "ejudge", *quick, "--temperature", temperature, "--name", temperature)
    merits = {name: merit(dev_scores(name), False) for name in ("best", "0.1", "0.05", "0.01")}
    assert merits["best"] == max(merits.values()) > min(merits.values())
