"""The one training loop."""

import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import nn

from harness.models.network import Network
from harness.models.training.checkpoint import Checkpoint
from harness.models.training.epochs import Batch, plan_epochs
from harness.models.training.gradients import find_gradients
from harness.models.training.processes import rank
from harness.progress import progress

WARMUP_SHARE = 0.08
CHECKPOINT_SECONDS = 180


def train_network(
    network: Network, cases: Batch, dev_score: Callable[[], float], checkpoint: Path
) -> None:
    """Train, and leave the network with the weights of the epoch that scores best on dev."""
    optimizer = _optimizer(network)
    state = Checkpoint.resume(checkpoint, network.learned(), optimizer)
    epochs = plan_epochs(network, cases)
    steps = [batch for epoch in epochs for batch in epoch]
    scored = epochs[-min(network.scored_epochs or len(epochs), network.recipe.epochs) :]
    saved_at = time.monotonic()
    with progress("training", len(steps), state.step) as advance:
        for batch in steps[state.step :]:
            network.step, network.steps = state.step, len(steps)
            for group in optimizer.param_groups:
                group["lr"] = group["peak"] * schedule(state.step, len(steps))
            find_gradients(network, batch, state.step)
            nn.utils.clip_grad_norm_(network.learned().values(), 1.0)
            optimizer.step()
            state.step += 1
            if rank():
                continue
            advance()
            is_scored = any(batch is epoch[-1] for epoch in scored)
            if is_scored and (score := dev_score()) >= state.best_score:
                state.best_score, state.best = score, network.weights()
            if time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                state.save(checkpoint, network.learned(), optimizer)
                saved_at = time.monotonic()
    network.zero_grad()
    if not rank():
        network.load_weights(state.best)


def schedule(step: int, total: int) -> float:
    """The share of the peak learning rate: a linear rise, then a linear fall."""
    warmup = max(1, round(WARMUP_SHARE * total))
    return min((step + 1) / warmup, (total - step) / max(1, total - warmup), 1.0)


def _optimizer(network: Network) -> torch.optim.Optimizer:
    groups: dict[tuple[float, bool], list[nn.Parameter]] = {}
    for name, value in network.learned().items():
        groups.setdefault((network.peak_rate(name), value.ndim > 1), []).append(value)
    return torch.optim.AdamW(
        [
            {"params": values, "peak": peak, "weight_decay": network.weight_decay if decays else 0}
            for (peak, decays), values in groups.items()
        ],
        fused=True,
    )
