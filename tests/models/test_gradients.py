"""A batch's gradient is the same however passes and processes share the batch."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
import pytest
import torch

from benchmarks.gpu_check.bench import agreement, in_float32
from benchmarks.gpu_check.networks import Form, gradients_of, neural_forms
from harness.datasets.splits import write_folder
from harness.models.architectures.ejudge.two_passes import TwoPasses
from harness.models.inputs.items import by_case, items_of
from harness.models.training import gradients
from tests.models.recording import recording, steady_gradients
from tests.models.toy import bare, toy_example

ROOT = Path(__file__).parents[2]
ROUNDING = 1e-3
FORMS = [*neural_forms(), Form("ejudge", {"one_per_charge": True})]


@pytest.fixture
def batch(toy):
    """Its cases differ in their numbers of defendants, and in their kinds of label."""
    train = toy.splits["train"]
    gang = [("Ada", "theft"), ("Gus", "theft"), ("Dov", "fraud")]
    own = items_of([*train[:3], toy_example("gang", gang, Random(0))])
    return by_case(own + items_of(bare(train[4:6]), is_extra=True))


@pytest.fixture
def small(toy):
    """Seven cases, so that the last batch of three leaves the second process idle."""
    splits = {"train": toy.splits["train"][:7], "dev": toy.splits["dev"][:2]}
    write_folder(Path("small"), splits, toy.charges)
    return ["--dataset", "small", "--epochs", "1", "--batch-size", "3"]


def ready(form, dataset, encoder, batch):
    task = form.task(dataset, encoder, "cpu")
    recipe = task.recipe.model_copy(update={"token_drop": 0, "batch_size": len(batch)})
    network = form.build(replace(task, recipe=recipe), "cpu")
    network.begin([item for case in batch for item in case])
    return network


@pytest.mark.parametrize("form", FORMS, ids=str)
@in_float32()
def test_passes_add_up_to_the_whole_batch(toy, pretrained_for, batch, form):
    network = ready(form, toy, pretrained_for(form), batch)
    whole = steady_gradients(network, batch)
    network.cases_per_pass = 4
    agreement("gradients", steady_gradients(network, batch), whole, ROUNDING)


@in_float32()
def test_a_contrast_over_passes_sees_the_same_dropout_both_times(toy, tiny_encoder, batch):
    network = ready(Form("ejudge"), toy, tiny_encoder, batch)
    network.cases_per_pass = 2
    gradients.find_gradients(network, batch, step=3)
    found = gradients_of(network)
    network.zero_grad()
    passes = gradients._passes(network, batch, step=3)
    terms = [(share, *network.terms(items)) for _, items, share in passes]
    rows, items = torch.cat([rows for *_, rows in terms]), [i for case in batch for i in case]
    (sum(share * own for share, own, _ in terms) + network.contrast(rows, items)).backward()
    agreement("gradients", found, gradients_of(network), ROUNDING)


def test_a_lack_of_memory_splits_the_batch_and_changes_nothing(cli, flags_for, small, monkeypatch):
    command, read = ["train", "ejudge", *flags_for("ejudge"), *small], TwoPasses.read

    def cramped(self, items):
        if len(by_case(items)) > 1:
            raise torch.OutOfMemoryError
        return read(self, items)

    with recording() as roomy:
        cli(*command)
    monkeypatch.setattr(TwoPasses, "read", cramped)
    with recording() as split:
        assert "1 case(s) per pass" in cli(*command, "--overwrite")
    assert len(split) == 3
    for found, expected in zip(split, roomy, strict=True):
        agreement("gradients", found, expected, ROUNDING)


def test_two_processes_have_the_gradients_of_one(cli, flags_for, small):
    command = ["train", "ejudge", *flags_for("ejudge"), *small, "--seed=0", "--seed=1"]
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    loopback = ["--standalone", "--local-addr", "127.0.0.1", "--rdzv-endpoint", "127.0.0.1:0"]
    subprocess.run(
        [*launcher, *loopback, "-m", "tests.models.recording", *command, "--device=cpu"],
        check=True,
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo", "PYTHONPATH": str(ROOT)},
    )
    assert "2 processes" in Path("trained_models/ejudge-small-seed1/README.md").read_text("utf-8")
    with recording() as steps:
        cli(*command, "--overwrite", "--device=cpu")
    assert len(steps) == 6
    for number, expected in enumerate(steps):
        for process in (0, 1):
            found = dict(np.load(f"process-{process}-step-{number}.npz"))
            agreement(f"step {number}", found, expected, ROUNDING)
