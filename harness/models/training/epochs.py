"""Which cases each step of a training learns from."""

import math
from random import Random

from harness.models.base import Item
from harness.models.network import Network

Batch = list[list[Item]]
"""Cases, each as its defendants."""

BATCHES_PER_POOL = 32
FIRST_SHARE = 0.5
"""Extra cases that come first get this many epochs for each of the dataset's own."""


def plan_epochs(network: Network, cases: Batch) -> list[list[Batch]]:
    """An extra case's weight is its chance of being in an epoch, so a low one also saves time."""
    recipe = network.recipe
    own = [case for case in cases if not case[0].is_extra]
    extra = [case for case in cases if case[0].is_extra]
    drawn = math.ceil((recipe.extra_weight or 1) * len(extra))
    mixes = [(own, drawn)] * recipe.epochs
    if extra and recipe.extra_order == "first":
        mixes = [([], drawn)] * math.ceil(FIRST_SHARE * recipe.epochs)
        mixes += [(own, 0)] * recipe.epochs
    epochs = []
    for number, (always, count) in enumerate(mixes):
        rng = Random(f"{recipe.seed} {number}")
        chosen = [network.sample(case, rng) for case in [*always, *rng.sample(extra, count)]]
        epochs.append(length_grouped(chosen, recipe.batch_size, rng))
    return epochs


def length_grouped(cases: Batch, size: int, rng: Random) -> list[Batch]:
    """Random batches whose cases are of like length, so that little of each is padding."""
    shuffled = rng.sample(cases, len(cases))
    batches = []
    for start in range(0, len(cases), size * BATCHES_PER_POOL):
        pool = shuffled[start : start + size * BATCHES_PER_POOL]
        pool.sort(key=lambda items: len(items[0].case.facts))
        batches += [pool[first : first + size] for first in range(0, len(pool), size)]
    rng.shuffle(batches)
    return batches
