"""What the neural models share: one training loop, and batched prediction."""

import math
import random
import time
from abc import abstractmethod
from collections.abc import Callable
from itertools import chain
from pathlib import Path

import torch
from torch import Tensor, nn

from harness.errors import HarnessError
from harness.hardware import choose_device, describe
from harness.models.base import Arrays, Item, Model, Task
from harness.models.checkpoint import Checkpoint
from harness.models.items import by_case
from harness.models.processes import rank, world_size
from harness.progress import note, progress

WARMUP_SHARE = 0.08
BATCHES_PER_POOL = 32
CHECKPOINT_SECONDS = 180


class Network(Model, nn.Module):
    weight_decay = 0.01
    decay_is_decoupled = True
    """As in AdamW. Otherwise it is an L2 penalty."""
    selects_epoch = True
    """Otherwise the last epoch is kept, and no other is scored."""

    def __init__(self, task: Task, device: str | None = None, folder: Path | None = None) -> None:
        super().__init__(task)
        torch.manual_seed(self.recipe.seed)
        self.device = choose_device(device)
        self.hardware = describe(self.device)
        self.cases_per_pass = self.recipe.batch_size or 1
        self._untrained: Arrays | None = None

    @abstractmethod
    def loss(self, items: list[Item]) -> Tensor: ...

    @abstractmethod
    def forward(self, items: list[Item]) -> list[dict[str, Tensor]]: ...

    def begin(self, items: list[Item]) -> None:
        """Take what the loss needs from the whole training set."""

    def learned(self) -> dict[str, nn.Parameter]:
        return {name: value for name, value in self.named_parameters() if value.requires_grad}

    def stored(self) -> dict[str, Tensor]:
        """What training sets: the learned parameters, and statistics of the training data."""
        buffers = {name: value for name, value in self.named_buffers() if "encoder." not in name}
        return {**self.learned(), **buffers}

    def weights(self) -> Arrays:
        return {name: value.detach().cpu().numpy().copy() for name, value in self.stored().items()}

    def load_weights(self, weights: Arrays) -> None:
        for name, value in self.stored().items():
            value.data.copy_(torch.from_numpy(weights[name]))

    def tensor(self, values: object) -> Tensor:
        return torch.as_tensor(values, device=self.device)

    def outputs(self, items: list[Item]) -> list[Arrays]:
        self.eval()
        cases = by_case(items)
        waiting = sorted(range(len(cases)), key=lambda row: len(cases[row][0].case.facts))
        found: dict[int, list[Arrays]] = {}
        with torch.no_grad(), progress("predicting", len(cases)) as advance:
            while waiting:
                rows = waiting[-self.cases_per_pass :]
                try:
                    outputs = iter(self([item for row in rows for item in cases[row]]))
                except torch.OutOfMemoryError:
                    self._shrink_pass()
                    continue
                for row in rows:
                    found[row] = [_as_arrays(next(outputs)) for _ in cases[row]]
                del waiting[-len(rows) :]
                advance(len(rows))
        return [output for row in range(len(cases)) for output in found[row]]

    def fit(self, items: list[Item], dev_score: Callable[[], float], checkpoint: Path) -> None:
        """Train, and keep the weights of the epoch that scores best on dev."""
        recipe = self.recipe
        assert recipe.epochs and recipe.batch_size
        self._untrained = self._untrained or self.weights()
        self.load_weights(self._untrained)
        self.begin(items)
        optimizer = self._optimizer()
        state = Checkpoint.resume(checkpoint, self.learned(), optimizer)
        cases = by_case(items)
        per_epoch = math.ceil(len(cases) / recipe.batch_size)
        total = recipe.epochs * per_epoch
        saved_at = time.monotonic()
        with progress("training", total, state.step) as advance:
            for epoch in range(state.step // per_epoch, recipe.epochs):
                batches = length_grouped(cases, recipe.batch_size, f"{recipe.seed} {epoch}")
                for batch in batches[state.step % per_epoch :]:
                    # Seeding each step makes a resumed training equal an unbroken one.
                    torch.manual_seed(hash((recipe.seed, state.step, rank())) % 2**63)
                    for group in optimizer.param_groups:
                        group["lr"] = group["peak"] * schedule(state.step, total)
                    self._find_gradients(batch)
                    nn.utils.clip_grad_norm_(self.learned().values(), 1.0)
                    optimizer.step()
                    state.step += 1
                    if rank():
                        continue
                    advance()
                    is_scored = state.step % (per_epoch if self.selects_epoch else total) == 0
                    if is_scored and (score := dev_score()) >= state.best_score:
                        state.best_score, state.best = score, self.weights()
                    if time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                        state.save(checkpoint, self.learned(), optimizer)
                        saved_at = time.monotonic()
        self.zero_grad()
        if not rank():
            self.load_weights(state.best)

    def _optimizer(self) -> torch.optim.Optimizer:
        groups: dict[tuple[float | None, bool], list[nn.Parameter]] = {}
        for name, value in self.learned().items():
            pretrained = name.startswith("encoder.model.")
            peak = self.recipe.encoder_learning_rate if pretrained else self.recipe.learning_rate
            groups.setdefault((peak, value.ndim > 1), []).append(value)
        return torch.optim.Adam(
            [
                {"params": values, "peak": peak, "weight_decay": self.weight_decay if decays else 0}
                for (peak, decays), values in groups.items()
            ],
            decoupled_weight_decay=self.decay_is_decoupled,
            fused=True,
        )

    def _find_gradients(self, batch: list[list[Item]]) -> None:
        self.train()
        own = batch[rank() :: world_size()]
        while True:
            self.zero_grad()
            try:
                for start in range(0, len(own), self.cases_per_pass):
                    part = list(chain(*own[start : start + self.cases_per_pass]))
                    loss = self.loss(part)
                    if not loss.isfinite():
                        raise HarnessError("The loss is not finite. Lower the learning rates.")
                    (loss * len(part) / sum(map(len, batch))).backward()
                break
            except torch.OutOfMemoryError:
                self._shrink_pass()
        if world_size() > 1:
            for value in self.learned().values():
                value.grad = torch.zeros_like(value) if value.grad is None else value.grad
                torch.distributed.all_reduce(value.grad)

    def _shrink_pass(self) -> None:
        if self.cases_per_pass == 1:
            raise HarnessError(
                "One case does not fit in the GPU's memory. Use a smaller --encoder, a higher "
                "--frozen-share, or --device cpu."
            ) from None
        self.cases_per_pass //= 2
        note(f"Out of GPU memory: going on with {self.cases_per_pass} case(s) per pass.")


def schedule(step: int, total: int) -> float:
    """The share of the peak learning rate: a linear rise, then a linear fall."""
    warmup = max(1, round(WARMUP_SHARE * total))
    return min((step + 1) / warmup, (total - step) / max(1, total - warmup), 1.0)


def length_grouped(cases: list[list[Item]], size: int, seed: str) -> list[list[list[Item]]]:
    """Random batches whose cases are of like length, so that little of each is padding."""
    rng = random.Random(seed)
    shuffled = rng.sample(cases, len(cases))
    batches = []
    for start in range(0, len(cases), size * BATCHES_PER_POOL):
        pool = shuffled[start : start + size * BATCHES_PER_POOL]
        pool.sort(key=lambda items: len(items[0].case.facts))
        batches += [pool[first : first + size] for first in range(0, len(pool), size)]
    rng.shuffle(batches)
    return batches


def _as_arrays(output: dict[str, Tensor]) -> Arrays:
    return {key: value.float().cpu().numpy() for key, value in output.items()}
