"""`harness`, with nothing left to chance, keeping each step's gradients. It runs under torchrun."""

import sys
from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
import torch

from benchmarks.gpu_check.bench import in_float32
from benchmarks.gpu_check.networks import gradients_of, without_noise
from harness.cli.main import main
from harness.models.architectures.ejudge import two_passes
from harness.models.training import gradients, loop
from harness.models.training.processes import rank


def steady_gradients(network, batch, step=0):
    with (
        without_noise(network),
        patch.object(two_passes, "ANNOTATED_SHARE", 1),
        patch.object(torch, "bernoulli", torch.round),
        patch.object(torch, "multinomial", lambda chances, _: chances.argmax(1, keepdim=True)),
    ):
        gradients.find_gradients(network, batch, step)
    unused = {name: np.zeros(value.shape) for name, value in network.learned().items()}
    return unused | {name: value.copy() for name, value in gradients_of(network).items()}


@contextmanager
def recording():
    """Yields a list that gets the gradients of each step."""
    steps = []

    def record(*args):
        steps.append(steady_gradients(*args))

    with in_float32(), patch.object(loop, "find_gradients", record):
        yield steps


if __name__ == "__main__":
    with recording() as steps:
        status = main(sys.argv[1:])
    for number, step in enumerate(steps):
        np.savez(f"process-{rank()}-step-{number}.npz", **step)
    sys.exit(status)
